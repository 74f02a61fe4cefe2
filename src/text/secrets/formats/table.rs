//! The key formats that are known by their shape alone, a line each.
//!
//! The facts come from the issuers' documentation and from the rules of gitleaks and Betterleaks.
//! Issuers lengthen their keys, so where the prefix leaves no doubt a line gives only a least length.
//! `pieces` explains the notation.

#[rustfmt::skip]
pub(super) const FORMATS: &[&str] = &[
    // Source hosts and package registries
    "ghp_{w10+}", // GitHub
    "gho_{w10+}",
    "ghu_{w10+}",
    "ghs_{w10+}",
    "ghs_{d1+}_eyJ{j20+}",
    "ghr_{w10+}",
    "github_pat_{w10+}",
    "glpat-{u10+}", // GitLab
    "glpat-{u27+}.{j9+}",
    "glrt-{j20+}",
    "glrtr-{j20+}",
    "gldt-{j20+}",
    "glcbt-{j20+}",
    "glptt-{j20+}",
    "glft-{j20+}",
    "glffct-{j20+}",
    "glimt-{j20+}",
    "glagent-{j20+}",
    "gloas-{j20+}",
    "glsoat-{j20+}",
    "glwt-{j20+}",
    "GR1348941{u20+}",
    "gitlab_session=^{a32}",
    "ATAT{z100+}", // Atlassian
    "ATCT{z100+}",
    "ATBB{z28+}", // Bitbucket
    "BBDC-{b32+}",
    "sgp_{w40+}", // Sourcegraph, Segment
    "sgd_{h64}",
    "npm_{a20+}", // npm
    "pypi-AgE{u10+}", // PyPI
    "rubygems_{h48}", // RubyGems
    "?cio{a32}", // crates.io
    "?oy2{a43}", // NuGet
    "CLOJARS_{a60}", // Clojars
    "AKCp{a68+}", // Artifactory
    "cmVmd{a59}",
    "csa_{a36}", // Cloudsmith
    "dckr_pat_{u10+}", // Docker
    "dckr_oat_{u20+}",
    "SWMTKN-1-{u70+}",
    "SWMKEY-1-{b40+}",

    // Models
    "sk-ant-{u10+}", // Anthropic
    "sk-proj-{u10+}", // OpenAI
    "sk-{a16+}", // OpenAI, DeepSeek and many more
    "?sk-{a10+}",
    "?sk-{u20+}", // OpenRouter, Langfuse, MiniMax
    "?sk_{w20+}", // ElevenLabs, Cartesia
    "hf_{a20+}", // Hugging Face
    "api_org_{a34}",
    "gsk_{a20+}", // Groq
    "?xai-{u20+}", // xAI
    "pplx-{a40+}", // Perplexity
    "r8_{u37}", // Replicate
    "csk-{a48}", // Cerebras
    "nvapi-{u60+}", // NVIDIA
    "tgp_v1_{u43+}", // Together
    "?fw_{a22+}", // Fireworks
    "?pa-{u43}", // Voyage
    "esecret_{a20+}", // Anyscale
    "?jina_{u60+}", // Jina
    "llx-{a44+}", // LlamaCloud
    "lsv2_{w40+}", // LangSmith
    "pcsk_{w60+}", // Pinecone
    "wandb_v1_{w70+}", // Weights & Biases
    "?tvly-{u32+}", // Tavily
    "fc-{h32}", // Firecrawl
    "?BSA{u24-40}", // Brave Search
    "e2b_{h40}", // E2B
    "rpa_{a30+}", // Runpod
    "apify_api_{a34+}", // Apify
    "apk_user_{b100+}", // Devin
    "apk_{b80+}",
    "cog_{a52}",

    // Clouds and hosts
    "AKIA{U16}", // AWS
    "ASIA{U16}",
    "ABIA{U16}",
    "ACCA{U16}",
    "A3T{U17}",
    "ABSK{b100+}", // Bedrock
    "bedrock-api-key-{b28+}",
    "amzn.mws.{u36}",
    "AIza{u20+}", // Google
    "AQ.Ab8{u44+}",
    "GOCSPX-{u10+}",
    "ya29.{j10+}",
    "1//0{u40+}",
    "AAAA{u7}:APA91b{u100+}", // Firebase
    "{z3}{d1}Q~{z31+}", // Microsoft Entra ID (Azure AD)
    "{a52}JQQJ99{a26}", // Azure DevOps, Azure AI
    "{b76}+ASt{b8}", // Azure Storage
    "{b33}+ASb{b7}", // Azure Service Bus
    "{b33}+AEh{b7}", // Azure Event Hubs
    "{b42}+ACR{b6}", // Azure Container Registry
    "LTAI{a17-21}", // Alibaba
    "?STS.{a19+}",
    "?AKID{a32}", // Tencent
    "AQVN{u35+}", // Yandex
    "t1.{x20+}.{x86+}",
    "dop_v1_{a10+}", // DigitalOcean
    "doo_v1_{h64}",
    "dor_v1_{h64}",
    "cfut_{a40+}", // Cloudflare
    "cfat_{a40+}",
    "cfk_{a40+}",
    "v1.0-{h24}-{h146}",
    "HRKU-{u36+}", // Heroku
    "fo1_{u43}", // Fly.io
    "fm1a_{b100+}",
    "fm1r_{b100+}",
    "fm2_{b100+}",
    "FlyV1 ^{p100+}",
    "vcp_{u50+}", // Vercel
    "vck_{u50+}",
    "vca_{u50+}",
    "vcr_{u50+}",
    "vci_{u50+}",
    "nfp_{a36}", // Netlify
    "rnd_{a28}", // Render
    "ddp_{a36}", // Deno Deploy
    "tk-us-{u48}", // Scalingo
    "ucat_{a24+}", // UpCloud
    "?EXO{a24-30}", // Exoscale
    "vtwn_{u20+}", // Val Town
    "sha256~{u43}", // OpenShift
    "?tskey-{u20+}", // Tailscale
    "dnkey-{z26}-{z52}", // Defined Networking
    "zpka_{w41}", // Zuplo

    // Stores of secrets, and keys in an encoding
    "hvs.{u24+}", // Vault
    "hvb.{u24+}",
    "hvr.{u24+}",
    "?s.{a24}",
    "ops_eyJ{x100+}", // 1Password
    "A3-{U6}-{U11}-{U5}-{U5}-{U5}",
    "A3-{U6}-{U6}-{U5}-{U5}-{U5}-{U5}",
    "AGE-SECRET-KEY-{u59+}", // age
    "dp.pt.{a40+}", // Doppler
    "dp.st.{j40+}",
    "dp.sa.{a40+}",
    "dp.ct.{a40+}",
    "dp.scim.{a40+}",
    "dp.audit.{a40+}",
    "sc_{a5-30}.{a4-6}.acc{u11-33}.{x30+}", // Authress
    "ext_{a5-30}.{a4-6}.acc{u11-33}.{x30+}",
    "scauth_{a5-30}.{a4-6}.acc{u11-33}.{x30+}",
    "authress_{a5-30}.{a4-6}.acc{u11-33}.{x30+}",
    "unkey_{a20+}", // Unkey
    "eyJ{u17+}.{j3+}", // A JWT, whose signature may have been cut off
    "eyJ{u10+}.eyJ{j7+}",
    "ZXlK{x50+}", // A JWT in base64
    "LS0tLS1CRUdJTiBQUklWQVRFIEtFW{b40+}", // A private key's PEM in base64: PKCS #8
    "LS0tLS1CRUdJTiBSU0EgUFJJVkFURS{b40+}", // RSA
    "LS0tLS1CRUdJTiBFQyBQUklWQVRF{b40+}", // EC
    "LS0tLS1CRUdJTiBPUEVOU1NIIFBSSV{b40+}", // OpenSSH

    // Building, deploying and watching
    "{a14}.atlasv1.{z60+}", // HCP Terraform
    "pul-{h40}", // Pulumi
    "ico-{a32}", // Infracost
    "CCIPAT_{w60+}", // CircleCI
    "CCIPRJ_{w60+}",
    "bkua_{a40+}", // Buildkite
    "bkaa_{j40+}",
    "bkaj_{j40+}",
    "bkar_{j40+}",
    "bkct_{j40+}",
    "bkpt_{j40+}",
    "bkps_{j40+}",
    "bkpat_{j40+}",
    "pat.{u22}.{a24}.{a20}", // Harness
    "sat.{u22}.{a24}.{a20}",
    "API-{U26-32}", // Octopus Deploy
    "mergify_application_key_{u40+}", // Mergify
    "ion_{a42}", // Ionic
    "squ_{z40}", // SonarQube
    "sqp_{z40}",
    "sqa_{z40}",
    "snyk_uat.{j40+}", // Snyk
    "AIK_CI_{a20+}", // Aikido
    "AIK_SECRET_{a64}",
    "PMAK-{h24}-{h34}", // Postman
    "PMAT-{U26}",
    "pnu_{a36}", // Prefect
    "pnb_{a36}",
    "glc_{b32+}", // Grafana
    "glsa_{w41}",
    "eyJrIjoi{b40+}",
    "sntrys_{x60+}", // Sentry
    "sntryu_{h64}",
    "sntrya_{h64}",
    "sntryi_{h64}",
    "NRAK-{a27}", // New Relic
    "NRAA-{a27}",
    "NRII-{u32}",
    "NRIQ-{u32}",
    "NRJS-{h19}",
    "dt0c01.{a24}.{a64}", // Dynatrace
    "dt0s{d2}.{a8-24}.{a64}",
    "phx_{u41+}", // PostHog
    "rootly_{h64}", // Rootly
    "dvc_server_{u20+}", // DevCycle
    "configcat-sdk-1/{u22}/{u22}", // ConfigCat
    "waka_{u36+}", // WakaTime

    // Databases
    "dapi{h32}", // Databricks
    "dapi{h32}-{d1}",
    "dose{h32}",
    "pscale_tkn_{z32+}", // PlanetScale
    "pscale_pw_{z32+}",
    "pscale_oauth_{z32+}",
    "sbp_{u40+}", // Supabase
    "sb_secret_{u31+}",
    "napi_{a64}", // Neon
    "mdb_sa_sk_{u40}", // MongoDB Atlas
    "CCDB1_{w60+}", // CockroachDB
    "4b1d{a38}", // ClickHouse
    "AstraCS:{a20+}", // DataStax
    "AstraCS:{a20+}:{h64}",
    "essu_{x60+}", // Elastic
    "AVNS_{u19}", // Aiven
    "pat{a14}.{h64}", // Airtable

    // Messages and mail
    "xoxb-{u10+}", // Slack
    "xoxp-{u10+}",
    "xoxa-{u8+}",
    "xoxr-{u8+}",
    "xoxs-{u10+}",
    "xoxo-{u10+}",
    "xoxc-{u10+}",
    "xoxe-{u10+}",
    "xoxe.xox{u20+}",
    "xoxd-{p16+}",
    "xapp-{u10+}",
    "hooks.slack.com/services/^{x20+}",
    "hooks.slack.com/workflows/^{x20+}",
    "hooks.slack.com/triggers/^{x20+}",
    "webhook.office.com/webhookb2/^{p36+}", // Teams
    "outlook.office.com/webhook/^{p36+}",
    "outlook.office365.com/webhook/^{p36+}",
    "discord.com/api/webhooks/^{x20+}", // Discord
    "discordapp.com/api/webhooks/^{x20+}",
    "?{a24-26}.{u6}.{u27-38}",
    "hooks.zapier.com/hooks/catch/^{d5+}/{a5+}", // Zapier
    "{d5-16}:A{u33-34}", // Telegram
    "?{d8-10}:{u35}",
    "bot^{d5-16}:{u34-35}",
    "SK{h32}", // Twilio
    "SG.{z66+}", // SendGrid
    "?SG.{j20+}",
    "key-{h32}", // Mailgun
    "{h32}-{h8}-{h8}",
    "{h32}-us{d1-2}", // Mailchimp
    "xkeysib-{u81}", // Brevo
    "xsmtpsib-{u81}",
    "mlsn.{a30+}", // MailerSend
    "?re_{a8}_{a24}", // Resend
    "nyk_{w67+}", // Nylas
    "os_v2_{w100+}", // OneSignal
    "EAAM{a100+}", // Facebook
    "EAAC{a100+}",
    "?EAA{a150+}",
    "{d15-16}|{u27-40}",
    "?pina_{u20+}", // Pinterest

    // Payments and shops
    "sk_live_{w10+}", // Stripe, Clerk
    "sk_test_{w10+}",
    "sk_prod_{w10+}",
    "rk_live_{w10+}",
    "rk_test_{w10+}",
    "rk_prod_{w10+}",
    "whsec_{x10+}",
    "sq0atp-{u22+}", // Square
    "sq0csp-{u43+}",
    "EAAA{u60}",
    "?EAAA{u22-59}",
    "access_token$production${a16}${h32}", // Braintree
    "access-production-{u36}", // Plaid
    "access-development-{u36}",
    "access-sandbox-{u36}",
    "pdl_live_apikey_{w50+}", // Paddle
    "pdl_sdbx_apikey_{w50+}",
    "FLWSECK-{u32+}", // Flutterwave
    "FLWSECK_TEST-{u12+}",
    "xnd_production_{a40+}", // Xendit
    "xnd_development_{a40+}",
    "aact_prod_{x20+}", // Asaas
    "aact_hmlg_{x20+}",
    "polar_at_{u20+}", // Polar
    "polar_oat_{u20+}",
    "polar_pat_{u20+}",
    "mercury_production_{w50+}", // Mercury
    "ramp_sec_{a48}", // Ramp
    "shpat_{a10+}", // Shopify
    "shpca_{h32}",
    "shppa_{h32}",
    "shpss_{h32}",
    "shippo_live_{h40}", // Shippo
    "shippo_test_{h40}",
    "EZAK{a54}", // EasyPost
    "EZTK{a54}",
    "duffel_live_{z43}", // Duffel
    "duffel_test_{z43}",
    "live_{h35}", // Lob
    "test_{h35}",

    // Other services
    "ntn_{a40+}", // Notion
    "?secret_{a43}",
    "lin_api_{a40}", // Linear
    "lin_oauth_{a40+}",
    "figd_{u38+}", // Figma
    "p8e-{u32}", // Adobe
    "fio-u-{z64}", // Frame.io
    "eyJtaXJv{u30+}", // Miro
    "?prf_{u20+}", // Proof
    "?tss_{u20+}", // Thunderstore
    "cnvca{u51}", // Canva
    "CFPAT-{u43}", // Contentful
    "tfp_{z40+}", // Typeform
    "rdme_{a70}", // ReadMe
    "?sl.{z130+}", // Dropbox
    "sk.eyJ{j40+}", // Mapbox
    "pat-na1-{u36}", // HubSpot
    "pat-eu1-{u36}",
    "00{a13}!{j80+}", // Salesforce
    "1000.{h32}.{h32}", // Zoho
    "api_live.{u20+}", // Onfido
    "api_live_us.{u20+}",
    "api_live_ca.{u20+}",
    "persona_production_{u20+}", // Persona
    "samsara_api_{a26+}", // Samsara
    "s-s4t2ud-{h64}", // 42
    "s-s4t2af-{h64}",
    "sm_aat_{a16}", // SettleMint
    "sm_pat_{a16}",
    "sm_sat_{a16}",
    "?lip_{w20+}", // Lichess
];
