import { createHash } from 'node:crypto'
import { readFileSync } from 'node:fs'
import { assetPath } from '../../support/index.js'
import { Html, type HtmlContent, html, script } from './markup.js'

export interface HtmlPage {
  title: string
  /** Names of style sheets and scripts in assets/report. */
  assets: string[]
  body: HtmlContent
}

/** One file that needs nothing else. Its policy lets it load nothing, and run no script but its own. */
export function page({ title, assets, body }: HtmlPage): string {
  const joined = (ending: string) =>
    ['page.css', 'page.js', ...assets]
      .filter((name) => name.endsWith(ending))
      .map((name) => readFileSync(assetPath(`report/${name}`), 'utf8').replaceAll('\r\n', '\n'))
      .join('\n')
  const code = joined('.js')
  const hash = createHash('sha256').update(code).digest('base64')
  const policy = `default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src 'sha256-${hash}'; base-uri 'none'; form-action 'none'`
  return html`<!doctype html>
    <html lang="en">
    <head>
    <meta charset="utf-8">
    <meta http-equiv="Content-Security-Policy" content="${policy}">
    <meta name="viewport" content="width=device-width, initial-scale=1">
    <meta name="generator" content="tieoff">
    <title>${title}</title>
    <link rel="icon" href="data:,">
    <style>${new Html(joined('.css'))}</style>
    </head>
    <body>
    <main>${body}</main>
    ${script(html`type="module"`, code)}
    </body>
    </html>
  `.source
}
