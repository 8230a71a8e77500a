import { isSecretName, secretsInText, urlCredentials } from '../../support/index.js'

/** Maven's and NuGet's logins. */
const loginElements = /<(servers|packageSourceCredentials|apikeys)>[\s\S]*?<\/\1>/g
const settingName = /^\s*["']?(\S+?)["']?(?:\s*=|:\s|\s+")/
/** A section's heading, the start of a list or map, or a switch. */
const holdsNoValue = /^\s*\[|([:[{]|[=:] *(true|false))\s*$/
// No command reaches the network without its proxy's login.
const proxySetting = /(?<!go)proxy/i
const loginSetting = /:username$|extraheader$|^BUNDLE_(?!BUILD|MIRROR|LOCAL)\w+__[A-Z]+$/i

/** A package manager's or git's settings without their logins. The addresses of registries and mirrors stay. */
export function withoutLogins(text: string, path: string): string {
  if (text.trimStart().startsWith('<')) return text.replace(loginElements, '').replace(urlCredentials, '')
  const lines = text.split('\n').flatMap((line) => {
    const name = settingName.exec(line)?.[1] ?? ''
    if (proxySetting.test(name.split(/[:/]/).at(-1) ?? '')) return line
    const isLogin = loginSetting.test(name) || isSecretName(name.split(/[:/]/).at(-1) ?? '')
    // A Gradle build fails where a property that it names is missing.
    if (isLogin && !holdsNoValue.test(line)) return path.endsWith('.properties') ? `${name}=` : []
    const bare = line.replace(urlCredentials, (login) => (/\bssh:\/\//.test(line) ? login : ''))
    return withoutValues(bare, secretsInText(bare))
  })
  return lines.join('\n')
}

/** A shell's or a tool's settings without the secrets that they set, apart from those that commands inherit anyway. */
export function withoutExports(text: string, inherited: Record<string, string>): string {
  const values = Object.values(inherited)
  const secrets = secretsInText(text).filter((secret) => !values.some((value) => value.includes(secret)))
  return withoutValues(text, secrets)
}

function withoutValues(text: string, secrets: string[]): string {
  return secrets.reduce((rest, secret) => rest.replaceAll(secret, ''), text)
}
