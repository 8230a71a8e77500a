import { BlockList, isIP } from 'node:net'
import type { AllowedHosts } from '../../../plan/index.js'
import { isLoopback, type NetworkAddress } from '../../../sandbox/index.js'

// This machine itself, and the addresses at which a cloud tells it its keys.
const ownRanges = ['0.0.0.0/8', '127.0.0.0/8', '169.254.0.0/16', '::/127', 'fe80::/10']

/** Whether a task's network mode lets a connection through. */
export function allowsConnection(allowed: AllowedHosts, address: NetworkAddress): boolean {
  const { host, ip = '' } = address
  if (isLoopback(address) || ownRanges.some((range) => isInSubnet(range, ip))) return false
  if (allowed === 'public') return !host.endsWith('.localhost') && !ownRanges.some((range) => isInSubnet(range, host))
  return allowed.some(
    (rule) => rule === host || (rule.startsWith('*.') ? host.endsWith(rule.slice(1)) : isInSubnet(rule, host)),
  )
}

/** The network of a container that may connect to `allowed`, and to nothing on this machine. */
export function limitedNetwork(allowed: AllowedHosts) {
  return { admits: (address: NetworkAddress) => allowsConnection(allowed, address), local: [] }
}

function isInSubnet(range: string, host: string): boolean {
  const [first = '', bits] = range.split('/')
  const ipVersion = (address: string) => (isIP(address) === 6 ? 'ipv6' : 'ipv4')
  const most = isIP(first) === 6 ? 128 : 32
  if (!isIP(first) || !isIP(host)) return false
  const list = new BlockList()
  list.addSubnet(first, Math.min(Number(bits ?? most), most), ipVersion(first))
  return list.check(host, ipVersion(host))
}
