// `pkg/bundle.mjs` resolves these.

declare module "curbline:base64" {
  const base64: string;
  export default base64;
}

declare module "curbline:module" {
  const module: WebAssembly.Module;
  export default module;
}

declare module "curbline:path" {
  const path: string | URL;
  export default path;
}
