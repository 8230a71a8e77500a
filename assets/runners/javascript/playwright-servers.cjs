// A server that Playwright did not start, and that is no service of the plan, does not have the graded tree.
/** @import { PlaywrightTestConfig as Config } from '@playwright/test' */
const { spawnSync } = require('node:child_process')
const { job } = require('./record.cjs')

const loopback = /^((.+\.)?localhost|127(\.\d+){3}|0\.0\.0\.0|\[::1?\])$/
const cure = 'Have `webServer` in the configuration start the app, or add it to `services` in the plan.'
const connect = `for (const host of new Set([process.argv[1], '127.0.0.1', '::1']))
  require('net').connect({ host, port: process.argv[2], timeout: 2000 }, () => process.exit(7))
    .on('error', () => {}).on('timeout', function () { this.destroy() })`

/** @param {URL} url */
const portOf = ({ port, protocol }) => Number(port || (protocol === 'https:' ? 443 : 80))

/**
 * A configuration cannot wait, so another process tries the port.
 * @param {URL} url
 */
function isListening(url) {
  const host = /^127\./.test(url.hostname) ? url.hostname : '127.0.0.1'
  return spawnSync(process.execPath, ['-e', connect, host, `${portOf(url)}`], { env: {} }).status === 7
}

/**
 * Says why the tests would reach such a server, if they would. Call it before Playwright starts its own.
 * @param {Config} config
 * @returns {string | undefined}
 */
exports.findForeignServer = (config) => {
  const { servicePorts = [], addresses = [] } = job
  const hasWebServer = [config.webServer ?? []].flat().length > 0
  const bases = (config.projects ?? [{}]).map(({ use }) => use?.baseURL ?? config.use?.baseURL ?? '')
  const urls = [...new Set([...bases, ...(hasWebServer ? [] : addresses)])]
    .filter((address) => URL.canParse(address) && /^https?:/.test(address))
    .map((address) => new URL(address))
    .filter((url) => !servicePorts.includes(portOf(url)))
  const remote = hasWebServer ? undefined : urls.find(({ hostname }) => !loopback.test(hostname))
  if (remote) return `The tests go to ${remote.origin}, which does not serve the code under test. ${cure}`
  const running = urls.find((url) => loopback.test(url.hostname) && isListening(url))
  return (
    running &&
    `${running.origin} is already used by a server that does not have the code under test. Stop it. ${hasWebServer ? '' : cure}`.trim()
  )
}
