import picomatch from 'picomatch'

export interface NetworkAddress {
  /** In lower case, and without the brackets of an IPv6 address. In a rule it may hold `*`. */
  host: string
  /** Absent in a rule for the web's two usual ports. */
  port?: number
  /** The IP address that the name resolved to. */
  ip?: string
}

const webPorts: Record<string, number> = { 'http:': 80, 'https:': 443 }

/** Reads `host`, `host:port` or a URL. */
export function parseAddress(typed: string): NetworkAddress | undefined {
  const isUrl = typed.includes('://')
  // Under a scheme that has no usual port, every port that was typed is kept.
  const written = isUrl ? typed : `address://${typed}`
  if (!URL.canParse(written)) return undefined
  const url = new URL(written)
  const host = url.hostname.toLowerCase().replace(/^\[|\]$|\.$/g, '')
  if (!/^[\w*.:-]+$/.test(host)) return undefined
  return { host, port: url.port ? Number(url.port) : webPorts[url.protocol] }
}

export function formatAddress({ host, port }: NetworkAddress): string {
  return `${host.includes(':') ? `[${host}]` : host}${port === undefined ? '' : `:${port}`}`
}

export function isLoopback({ host }: NetworkAddress): boolean {
  return /^(localhost|127(\.\d+){3}|::1|0\.0\.0\.0)$/.test(host)
}

export function isAddressAllowed({ host, port = 0 }: NetworkAddress, rules: NetworkAddress[]): boolean {
  const allowsPort = (rule: NetworkAddress) =>
    rule.port === undefined ? Object.values(webPorts).includes(port) : rule.port === port
  return rules.some((rule) => picomatch.isMatch(host, rule.host) && allowsPort(rule))
}
