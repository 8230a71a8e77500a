const shortest = 8

const secretWord =
  /(?:TOKEN|SECRETS?|PASSWORDS?|PASSWD|PASSPHRASE|CREDENTIALS?|(?:API|ACCESS|PRIVATE|MASTER)_?KEYS?|_PASS|_PWD?)_/
/** These name a sort key or a way to log in as often as a secret. */
const ambiguousWord =
  /_(?:KEYS?|TOKENS|AUTH|AUTH_IDENT|PAT|DSN|SALT|PEPPER|CREDS)_|(?:SECRETKEY|(?<!BY|COM|ASK)PASS|(?<!OLD|_)PWD|DBPW)_/
/** The name of something about a secret, such as the file that holds it. */
const describesSecret =
  /_(PATH|FILE|FILENAME|DIR|SOCK|NAME|USER|USERNAME|EMAIL|HOST|DOMAIN|HEADER|FIELD|PREFIX|TYPE|MODE|METHOD|PROVIDER|ALG(O|ORITHM)?|HASHERS?|ENCODER|ENCODING|CIPHER|SCHEME|FORMAT|PATTERN|REGEX|POLICY|STRATEGY|BACKEND|DRIVER|CLASS|MODEL|VERSION|ISSUER|AUDIENCE|SCOPES?|REGION|TTL|EXPIR[A-Z]+(_IN|_AT)?|LIFETIME|TIMEOUT|DURATION|LENGTH|LIMIT|ENV|HELPER|COMMAND|ARN|(?<!ACCESS_KEY_|SECRET_)ID)_$/
const publicKey =
  /_(SORT|PARTITION|PRIMARY|FOREIGN|RANGE|CACHE|ROUTING|IDEMPOTENCY|OBJECT|STORAGE_ITEM|CONFIG|PROJECT|PUBLIC|PUBLISHABLE|SITE|GPG)_KEYS?_/
/** Only under such a name is a number the secret itself, and not its lifetime or size. */
const endsInSecretWord = new RegExp(`(?:${secretWord.source}|_KEY_)(?:\\d+_)?$`)
const quantity = /^\d[\d_.*]{0,14} ?[a-z]{0,12}$/
const algorithm =
  /^(argon2(id|i|d)?|bcrypt|scrypt|pbkdf2|hmac|sha|aes|x?chacha20|ed25519)([-_]?(\d{1,4}|sha\d*|gcm|cbc|poly1305))*$/i

/** The shapes of well-known keys. */
export const keyShapes = [
  /\b(sk-[\w-]{20,}|gh[pousr]_\w{30,}|github_pat_\w{30,}|xox[abprs]-[\w-]{10,}|AKIA[A-Z0-9]{16}|AIza[\w-]{35})/g,
  /\b(eyJ[\w-]{10,}\.[\w-]{10,}\.[\w-]{10,}|ya29\.[\w-]{20,}|[sr]k_live_\w{20,}|glpat-[\w-]{20,}|npm_[A-Za-z\d]{36})/g,
]
/** A setting inside a value, as in a connection string, a URL's query or a list of options. */
const innerSetting = /(?<![\w.-])([\w.-]{1,100})=(?:"([^"]+)"|'([^']+)'|\{([^}]+)\}|([^\s;&"'=][^\s;&"']*))/g

const placeholderWord =
  /^(your|here|example|sample|change|changeme|changeit|replace|placeholder|todo|insecure|redacted)$/i
const localWord = /^(dev|development|local|test|testing|not|password|postgres|mysql|redis|admin|root)$/i
const usualPassword =
  /^(my)?(secret)?(pass|password|passw0rd|p@ssw0rd|secret|postgres|mysql|admin|root|test|changeme)[_-]?(1|12|123|1234)?!?$/i

/** The password of a URL, or the token that stands for its user. */
export const urlCredentials =
  /(?<=:\/\/)([^\s:@/"'<>]{0,200})(?::([^\s@/"'<>]{1,500}|(?!\d*\/)[\w+/=%-]{1,500}(?<!\/)))?@/g

/** `authToken` and `auth-token` as `_AUTH_TOKEN_`. */
function wordsOf(name: string): string {
  return `_${name.replace(/([a-z])([A-Z])/g, '$1_$2').replace(/[^a-z\d]+/gi, '_')}_`.toUpperCase()
}

/** Whether a variable or a setting of this name may hold a secret. */
export function isSecretName(name: string): boolean {
  const words = wordsOf(name)
  if (name === 'PWD' || describesSecret.test(words) || publicKey.test(words)) return false
  return secretWord.test(words) || ambiguousWord.test(words)
}

function isWord(text: string): boolean {
  const vowels = text.match(/[aeiouy]/gi)?.length ?? 0
  const isSayable = text.length <= 3 || (vowels * 5 >= text.length && !/[^aeiouy]{5}/i.test(text))
  return /^([A-Z]?[a-z]{1,14}|[A-Z]{1,14})$/.test(text) && isSayable
}

const partsOf = (value: string) => value.split(/[-_.:, ]/)

/** Whether a value is a word, a placeholder or a reference, which ordinary text may well hold. */
export function isOrdinary(value: string): boolean {
  if (isWord(value) || usualPassword.test(value) || algorithm.test(value) || '1234567890'.startsWith(value)) return true
  if (/^(\$[A-Z_]+|\$[{(].*|\{\{.*|%\w+%|<.*>|\[secret\]|[A-Z]+(_[A-Z]+)+|([a-z]+[-_])*[xX*.0]{3,})$/.test(value))
    return true
  const parts = partsOf(value)
  if (!parts.every(isWord)) return false
  return parts.some((part) => placeholderWord.test(part) || (value.length <= 16 && localWord.test(part)))
}

function isPath(value: string): boolean {
  // A key in base64 may start with a slash.
  if (/^(?=.*\d)(?=.*[A-Z])[A-Za-z\d/]{32,}$/.test(value)) return false
  return /^(~|\.\.?)?\/[\w.@ /-]*$|^[\w./-]+\.(json|pem|key|p12|pfx|jks|txt|ya?ml)$/.test(value)
}

/** Whether a value that stands where a secret would is worth guarding. */
export function isSecretValue(value: string): boolean {
  return value.length >= shortest && !isPath(value) && !isOrdinary(value)
}

/** The passwords and tokens in a text's URLs. */
export function secretsInUrls(text: string): string[] {
  const found = [...text.matchAll(urlCredentials)].flatMap(([, user = '', password]) =>
    [password ?? [], /^(?=.*\d)[\w-]{16,}$/.test(user) ? user : []].flat(),
  )
  return found.filter((value) => value !== 'x-oauth-basic' && isSecretValue(value))
}

/** The lines of a text's private keys. Each counts alone, since a diff or a JSON string parts them. */
function privateKeyLines(text: string): string[] {
  const blocks = text.match(/-----BEGIN [A-Z ]*PRIVATE KEY-----[^-]*/g) ?? []
  // The first line of an OpenSSH key is the same in all.
  const lines = blocks.flatMap((block) => block.replaceAll('\\n', '\n').match(/[A-Za-z\d+/=]{24,}/g) ?? [])
  return lines.filter((line) => !line.startsWith('b3BlbnNzaC1rZXk'))
}

/** What a text holds in the shape of a well-known key. */
function shapedKeys(text: string): string[] {
  const found = keyShapes.flatMap((shape) => text.match(shape) ?? [])
  return found.filter((key) => /\d/.test(key) && !/EXAMPLE/.test(key) && !isOrdinary(key))
}

/** The secrets in one variable or setting. */
export function secretsIn(name: string, given: string): string[] {
  const value = given.trim().replace(/^(Bearer|Basic|token) /i, '')
  if (value.includes('PRIVATE KEY-----')) return privateKeyLines(value)
  const inner = [...value.matchAll(innerSetting)].flatMap(([, key = '', ...values]) =>
    // Inside a value, `PWD` is a password and `sig` signs a URL.
    secretsIn(/^(pwd|sig|signature)$/i.test(key) ? 'password' : key, values.find(Boolean) ?? ''),
  )
  const shaped = /_(PUBLIC|PUBLISHABLE)_/.test(wordsOf(name)) ? [] : shapedKeys(value)
  return [...new Set([...ownSecrets(name, value), ...inner, ...shaped])]
}

function ownSecrets(name: string, value: string): string[] {
  if (value.includes('://')) {
    const hook = /WEBHOOK/i.test(name) ? (/\/([\w-]{20,})$/.exec(value)?.[1] ?? []) : []
    return [...secretsInUrls(value), hook].flat()
  }
  if (!isSecretName(name)) return []
  const words = wordsOf(name)
  const listed = /S_$/.test(words) ? value.split(/\s*,\s*/) : []
  return [value, ...listed]
    .filter((each) => isSecretValue(each) && (endsInSecretWord.test(words) || !quantity.test(each)))
    .filter((each) => secretWord.test(words) || !partsOf(each).every(isWord))
}

const setting =
  /(?<![\w.-])([\w.-]{1,200})["']?[ \t]*[:=][ \t]*(?=(?:"([^"\n]*)"|'([^'\n]*)'|([^\s"'(){}[\],;]+)(?=$|[\s,;])))/g
const xmlElement = /<([\w.-]+)>\s*([^<\s]+)\s*<\//g
const xmlSetting = /\bkey="([^"]+)"\s+value="([^"]+)"/g

/** Secrets that no name goes before: in .netrc, .pgpass, sbt's and Yarn's settings, Bundler's logins and HTTP headers. */
const unnamed = [
  /(?:^|\s)password\s+["']?([^\s"']+)/g,
  /\bCredentials\((?:\s*"[^"]*",){3}\s*"([^"]+)"/g,
  /^[^:\s]+:(?:\d+|\*):[^:\s]+:[^:\s]+:(\S+)$/gm,
  /^"?\S*_(?:authToken|password|auth)"? +"?([^\s"]+)/gm,
  /^BUNDLE_\w+__\w+: "?(?:[^\s":]+:)?([^\s":/]+)"?$/gm,
  /\bAuthorization: *\w+ +([\w.~+/=-]+)/gi,
]

/** The secrets in a file of settings, in any of the usual formats. */
export function secretsInText(text: string): string[] {
  const named = [setting, xmlElement, xmlSetting]
    .flatMap((pattern) => [...text.matchAll(pattern)])
    .flatMap(([, name = '', ...values]) => secretsIn(name, values.find(Boolean) ?? ''))
  const others = unnamed.flatMap((pattern) => [...text.matchAll(pattern)].map(([, value = '']) => value))
  // Google's keys are often public, which only a setting's name can tell.
  const shaped = shapedKeys(text).filter((key) => !key.startsWith('AIza'))
  return [...named, ...others.filter(isSecretValue), ...secretsInUrls(text), ...privateKeyLines(text), ...shaped]
}
