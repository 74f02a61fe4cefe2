// `pkg/bundle.mjs` resolves these two.

declare module "curbline:base64" {
  const base64: string;
  export default base64;
}

declare module "curbline:module" {
  const module: WebAssembly.Module;
  export default module;
}
