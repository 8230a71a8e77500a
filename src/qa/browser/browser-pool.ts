import { once } from 'node:events'
import { readFileSync } from 'node:fs'
import { type AddressInfo, createServer, type Server } from 'node:net'
import { type Browser, type BrowserContext, type BrowserContextOptions, chromium, devices } from 'playwright-core'
import { assetPath, CannotRunError, clip, InputError, messageOf, oneLine } from '../../support/index.js'
import { originsOf, type QaApp } from '../app.js'
import type { Device } from '../replay/format.js'
import { findChromium } from './chromium.js'

export const emulations: Record<Device, BrowserContextOptions> = {
  desktop: { viewport: { width: 1280, height: 800 } },
  tablet: emulating(devices['Galaxy Tab S4'].userAgent, 768, 1024),
  phone: emulating(devices['Pixel 7'].userAgent, 390, 844),
}

function emulating(userAgent: string, width: number, height: number): BrowserContextOptions {
  return { userAgent, viewport: { width, height }, isMobile: true, hasTouch: true }
}

/**
 * The first line spares three processes for each context. A second `--disable-features` replaces Playwright's own, so
 * the rest repeats what matters of that.
 */
const disabledFeatures = [
  'WebUIOmniboxPopup,WebUIOmniboxAimPopup,SpareRendererForSitePerProcess',
  'AimEnabled,AvoidCorsURLLoaderRestartOnRedirect,AvoidUnnecessaryBeforeUnloadCheckSync,DestroyProfileOnBrowserClose',
  'HttpsFirstBalancedModeAutoEnable,HttpsUpgrades,LensOverlay,MediaRouter,NetworkTimeServiceQuerying,OptimizationHints',
  'PaintHolding,PreconnectToSearch,ThirdPartyStoragePartitioning,Translate',
].join(',')

const pageScript = ['activity', 'elements', 'controls', 'content']
  .map((name) => readFileSync(assetPath(`qa/${name}.js`), 'utf8'))
  .join('\n')

/** The browsers of one run, which take new contexts in turn. */
export class BrowserPool {
  private opened = 0
  private closing?: Promise<void>
  private readonly waiting = new Set<(error: Error) => void>()

  private constructor(
    private readonly browsers: Browser[],
    private readonly blockingProxy: Server,
  ) {}

  /** Each of `named` is a program, or the endpoint of a browser that runs elsewhere. */
  static async start(named: string[]): Promise<BrowserPool> {
    const starts = await Promise.allSettled((named.length > 0 ? named : [process.env.TIEOFF_BROWSER]).map(startBrowser))
    const blockingProxy = createServer((socket) => socket.destroy()).listen(0, '127.0.0.1')
    await once(blockingProxy, 'listening')
    const browsers = starts.flatMap((start) => (start.status === 'fulfilled' ? start.value : []))
    const pool = new BrowserPool(browsers, blockingProxy)
    const failed = starts.find((start) => start.status === 'rejected')
    if (!failed) return pool
    await pool.close()
    throw failed.reason
  }

  get isUp(): boolean {
    return !this.closing && this.browsers.every((browser) => browser.isConnected())
  }

  get hasLostBrowser(): boolean {
    return !this.closing && !this.isUp
  }

  async newContext(app: QaApp, device: Device): Promise<BrowserContext> {
    const browser = this.browsers[this.opened++ % this.browsers.length] as Browser
    const { user: username, password } = app
    const options = {
      ...emulations[device],
      locale: 'en-US',
      storageState: app.saved,
      acceptDownloads: false,
      permissions: ['clipboard-read', 'clipboard-write'],
      httpCredentials: username && password ? { username, password, origin: new URL(app.url).origin } : undefined,
      // Routing misses redirects, sockets and workers. A proxy that hangs up on all other origins does not.
      proxy: {
        server: `http://127.0.0.1:${(this.blockingProxy.address() as AddressInfo).port}`,
        bypass: ['<-loopback>', ...originsOf(app).map(hostAndPort)].join(','),
      },
    }
    const context = await browser.newContext(options).catch((error) => {
      throw /storage ?state/i.test(messageOf(error)) && browser.isConnected() ? refusedLogin(error) : error
    })
    await context.addInitScript(pageScript)
    return context
  }

  async close(): Promise<void> {
    this.closing ??= this.end()
    return this.closing
  }

  private async end(): Promise<void> {
    this.blockingProxy.close()
    process.on('uncaughtException', ignoreLateAnswer)
    await Promise.allSettled(this.browsers.map((browser) => browser.close()))
    setTimeout(() => process.off('uncaughtException', ignoreLateAnswer), 2000).unref()
    for (const abandon of this.waiting) abandon(new Error('The browser was closed.'))
  }

  /** Gives up on `work` when the browsers close, since a call that was under way may then never end. */
  unlessClosed<T>(work: Promise<T>): Promise<T> {
    return new Promise((resolve, reject) => {
      this.waiting.add(reject)
      work.then(resolve, reject).finally(() => this.waiting.delete(reject))
    })
  }
}

/** Playwright throws outside any promise when the answer to a call names something that has just been closed. */
function ignoreLateAnswer(error: Error): void {
  const isAlone = process.listeners('uncaughtException').every((listener) => listener === ignoreLateAnswer)
  if (isAlone && !/was not bound in the connection/.test(error.message)) throw error
}

/** Only the browser knows which cookies it takes. */
function refusedLogin(error: unknown): InputError {
  const reason = clip(oneLine(messageOf(error).replace(/^browser\.newContext: /, '')), 300)
  return new InputError(
    `The saved login cannot be used (${reason}). Give --login a storage state that Playwright saved.`,
  )
}

function hostAndPort(origin: string): string {
  const { hostname, port, protocol } = new URL(origin)
  return `${hostname}:${port || (protocol === 'https:' ? 443 : 80)}`
}

async function startBrowser(named: string | undefined): Promise<Browser> {
  const endpoint = named && /^(wss?|https?):\/\//.test(named) && URL.canParse(named) ? named : undefined
  try {
    if (!endpoint) return await launch(named)
    const isDevTools = /^http|\/devtools\//.test(endpoint)
    return await (isDevTools ? chromium.connectOverCDP(endpoint) : chromium.connect(endpoint, { timeout: 60_000 }))
  } catch (error) {
    if (error instanceof CannotRunError) throw error
    // An endpoint's query often holds a key.
    const reason = clip(messageOf(error).split('\n')[0] ?? '', 300).replace(/\?\S+/g, '')
    const what = endpoint ? `reach the browser at ${new URL(endpoint).origin}` : 'start the browser'
    throw new CannotRunError(`Could not ${what}: ${reason}`)
  }
}

async function launch(named: string | undefined): Promise<Browser> {
  const executablePath = findChromium(named)
  if (!executablePath) {
    const fault = named ? `There is no browser ${named}` : 'No Chromium or Chrome is on PATH'
    throw new CannotRunError(`${fault}. Install one, or name it with --browser or TIEOFF_BROWSER.`)
  }
  const options = {
    executablePath,
    args: [
      `--disable-features=${disabledFeatures}`,
      '--disable-gpu',
      '--disable-quic',
      '--force-webrtc-ip-handling-policy=disable_non_proxied_udp',
    ],
    handleSIGINT: false,
    handleSIGTERM: false,
    handleSIGHUP: false,
  }
  // Chromium's own sandbox does not start as root, nor in most containers.
  if (process.getuid?.() === 0) return chromium.launch(options)
  return chromium.launch({ ...options, chromiumSandbox: true }).catch(() => chromium.launch(options))
}
