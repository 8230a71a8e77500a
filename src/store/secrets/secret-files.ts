import { join } from 'node:path'
import { isSecretName, readOrEmpty } from '../../support/index.js'
import { askGit, git, splitNul } from '../git/git.js'
import { largestObject } from '../git/loose-objects.js'
import { secretsInFile, spellingsOf } from './secrets.js'

/** Files that are secret whatever they hold. */
const secretNames = [
  /(^|\/)\.env(rc)?([._-][^/]+)?$|\.env$|(^|\/)\.(flaskenv|dev\.vars)$/,
  /(^|\/)(id_(rsa|dsa|ecdsa|ed25519)(_sk)?|kubeconfig)$|\.(key|p12|pfx|jks|keystore|ppk|kdbx|tfstate)$/,
  /(^|\/)([._]netrc|\.(pgpass|my\.cnf|pypirc|git-credentials|htpasswd|vault-token|s3cfg|boto))$/,
  /(^|\/)\.?(credentials|secrets)$|(^|[/._-])(priv(ate)?[_-]?)?key\.pem$(?<!pub(lic)?[._-]key\.pem)|(^|\/)private\.pem$/,
  /(^|\/)(client_secret|service[_-]?account)[^/]*\.json$|(^|\/)\.(docker\/config\.json|kube\/config)$/,
]
/** Files that are secret unless they hold only ordinary words, as the text of a page about secrets does. */
const likelyNames =
  /(^|[/._-])(credentials?|secrets?)(\.\w+)?\.(json|ya?ml|toml|ini|cfg|conf|properties|xml|txt|csv|tfvars)$|(^|\/)\.?secrets\/[^/.][^/]*$/
/** Files that are secret if a secret is found in them. */
const possibleNames =
  /(^|[/._-])(tokens?|auth|creds|(api)?keys?|passwords?|secret)(\.(json|ya?ml|toml|ini|txt))?$|\.tfvars(\.json)?$/i
const fixture = /(^|\/)(tests?|specs?|__\w+__|fixtures?|testdata|mocks?|locales?|i18n)\//
/** What editors and tools add to the name of a copy. */
const backup = /(~|\.(bak|backup|old|orig|save|swp|\d+))+$/
const template = /[._-](example|sample|template|tmpl|tpl|dist|defaults?|schema)(\.|$)/i
const sourceCode = /\.([cm]?[jt]sx?|py|go|rs|rb|java|kt|php|md|html|vue|svelte|css|scss|c|h|cpp|cs|swift|tf)$/
const privateKey = /-----BEGIN [A-Z ]*PRIVATE KEY( BLOCK)?-----(\s|\\n)+[\w+/]|^AGE-SECRET-KEY-/m
// Settings of package managers are often shared, and are secret only when they spell a token out.
const registrySettings = /(^|\/)\.(npmrc|yarnrc(\.yml)?)$/
const registryToken = /(_auth(Token)?|_password|npmAuth(Token|Ident))"?\s*[=: ]\s*["']?[^\s$"']/
const largestKey = 100_000

/** Whether a file's name says that it may hold secrets. */
export function hasSecretName(path: string): boolean {
  return isNamed(path, [...secretNames, likelyNames, possibleNames])
}

/** Whether a file is one that is kept for its secrets, going by its name and its text. */
export function holdsSecrets(path: string, text: string): boolean {
  if (isNamed(path, secretNames)) return true
  if (sourceCode.test(path)) return false
  if (privateKey.test(text) || (registrySettings.test(path.replace(backup, '')) && registryToken.test(text)))
    return true
  const hasSecret = () => secretsInFile(path.replace(backup, ''), text).length > 0
  if (isNamed(path, [likelyNames])) return hasSecret() || !isPlainText(text)
  return isNamed(path, [possibleNames]) && !fixture.test(path) && hasSecret()
}

/** The same, for a file in a folder. */
export function isSecretFile(folder: string, path: string): boolean {
  if (sourceCode.test(path)) return false
  return holdsSecrets(path, readOrEmpty(join(folder, path), { mostBytes: largestKey, followsLink: false }).toString())
}

function isNamed(path: string, patterns: RegExp[]): boolean {
  const original = path.replace(backup, '')
  const name = original.slice(original.lastIndexOf('/') + 1)
  return !template.test(name) && !sourceCode.test(name) && patterns.some((pattern) => pattern.test(original))
}

/** Whether a text is named values, of which none looks like a key or stands where a password would. */
function isPlainText(text: string): boolean {
  const words = text.match(/[\p{L}\d]+/gu) ?? []
  const isKeyLike = (word: string) =>
    word.length >= 6 && (/\d/.test(word) || /([A-Z][a-z]?){4}[a-z]|[a-z]{24}/.test(word))
  // A label such as `"password": "Password"` starts with a capital.
  const settings = [
    ...text.matchAll(/(?<![\w.-])([\w.-]+)["']?\s*[:=>]\s*["']?(?!\p{Lu}\p{Ll}+["'\s<])[^\s"'{[<]+(?=["'<]|\s*$)/gmu),
  ]
  const isList = !/[:=>]/.test(text)
  const namesSecret = settings.some(([, name = '']) => isSecretName(name))
  return !isList && !text.includes('\0') && !words.some(isKeyLike) && !namesSecret
}

/** Whether a commit of the user's repository holds a secret already, so that committing it again reveals nothing. */
export async function isSecretCommitted(root: string, commit: string, secret: string): Promise<boolean> {
  // git grep would take each line for a pattern of its own.
  if (secret.includes('\n')) return false
  return Boolean(await askGit(['grep', '-l', '-F', '-f', '-', commit, '--'], { cwd: root, input: secret }))
}

/** Those of the checkout's edited and `untracked` files that would bring one of `secrets` into the repository. */
export async function findUncommittedWithSecrets(
  root: string,
  untracked: string[],
  secrets: string[],
): Promise<string[]> {
  if (secrets.length === 0) return []
  const status = ['status', '--porcelain', '-z', '--untracked-files=no', '--no-renames', '--ignore-submodules']
  const edited = splitNul(await git(status, { cwd: root })).map((record) => record.slice(3))
  const found: string[] = []
  for (const path of [...edited, ...untracked]) {
    // What cannot be read cannot be committed either.
    const bytes = readOrEmpty(join(root, path), { mostBytes: 16 * largestObject, followsLink: false })
    for (const secret of secrets.filter((each) => spellingsOf(each).some((spelling) => bytes.includes(spelling))))
      if (!found.includes(path) && !(await isSecretCommitted(root, 'HEAD', secret))) found.push(path)
  }
  return found
}
