import { isSecretValue, privateKeyLines, secretsIn, secretsInUrls, shapedKeys } from './values.js'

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
