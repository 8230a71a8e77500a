import { lstatSync, readFileSync } from 'node:fs'
import { join } from 'node:path'

const secretNames = [
  /(^|\/)\.env([._-][^/]+)?$|\.env$|(^|\/)\.(envrc|flaskenv|dev\.vars)$/,
  /(^|\/)(id_(rsa|dsa|ecdsa|ed25519)(_sk)?|kubeconfig)$|\.(key|p12|pfx|jks|keystore|ppk|kdbx|tfstate)$/,
  /(^|\/)([._]netrc|\.(pgpass|my\.cnf|pypirc|git-credentials|htpasswd|vault-token|s3cfg|boto))$/,
  /(^|[/._-])(credentials?|secrets?)(\.\w+)?\.(json|ya?ml|toml|ini|cfg|conf|properties|xml|txt|csv|tfvars)$/,
  /(^|\/)\.?(credentials|secrets)$|(^|[/._-])(priv(ate)?[_-]?)?key\.pem$(?<!pub(lic)?[._-]key\.pem)|(^|\/)private\.pem$/,
  /(^|\/)(client_secret|service[_-]?account)[^/]*\.json$|(^|\/)\.(docker\/config\.json|kube\/config)$/,
]
const template = /[._-](example|sample|template|tmpl|tpl|dist|defaults?|schema)(\.|$)/i
const sourceCode = /\.([cm]?[jt]sx?|py|go|rs|rb|java|kt|php|md|html)$/
const privateKey = /-----BEGIN [A-Z ]*PRIVATE KEY( BLOCK)?-----(\s|\\n)+[\w+/]|^AGE-SECRET-KEY-/m
// Settings of package managers are often shared, and are secret only when they spell a token out.
const registrySettings = /(^|\/)\.(npmrc|yarnrc(\.yml)?)$/
const registryToken = /(_auth(Token)?|_password|npmAuth(Token|Ident))"?\s*[=: ]\s*["']?[^\s$"']/
const largestKey = 100_000

/** Whether a file's name says that it holds secrets. */
export function hasSecretName(path: string): boolean {
  const name = path.slice(path.lastIndexOf('/') + 1)
  return !template.test(name) && !sourceCode.test(name) && secretNames.some((pattern) => pattern.test(path))
}

/** Whether a file in a folder holds secrets, going by its name, or else by a private key or a token in it. */
export function isSecretFile(folder: string, path: string): boolean {
  if (hasSecretName(path)) return true
  if (sourceCode.test(path)) return false
  try {
    const stats = lstatSync(join(folder, path))
    const text = stats.isFile() && stats.size <= largestKey ? readFileSync(join(folder, path), 'latin1') : ''
    return privateKey.test(text) || (registrySettings.test(path) && registryToken.test(text))
  } catch {
    // What cannot be read cannot be committed either.
    return false
  }
}
