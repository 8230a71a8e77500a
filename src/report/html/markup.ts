import { createHash } from 'node:crypto'
import { readFileSync } from 'node:fs'
import { assetPath, plainText } from '../../support/index.js'
import { showControls } from '../model/show-controls.js'

/** HTML that is ready to be written. Only `html` makes it from text, so no string reaches a page unescaped. */
export class Html {
  constructor(readonly source: string) {}
}

export type HtmlContent = Html | string | number | false | null | undefined | HtmlContent[]

const entities: Record<string, string> = { '&': '&amp;', '<': '&lt;', '>': '&gt;', '"': '&quot;', "'": '&#39;' }

const unindented = new WeakMap<TemplateStringsArray, string[]>()

/** A template whose values are text, unless they are `Html`. Values in attributes must stand in double quotes. */
export function html(parts: TemplateStringsArray, ...values: HtmlContent[]): Html {
  const texts = unindented.get(parts) ?? parts.map((part) => part.replace(/\n\s*/g, '\n'))
  unindented.set(parts, texts)
  return new Html(texts.reduce((source, text, index) => source + text + sourceOf(values[index]), ''))
}

function sourceOf(content: HtmlContent): string {
  if (content instanceof Html) return content.source
  if (Array.isArray(content)) return content.reduce<string>((source, each) => source + sourceOf(each), '')
  if (content === false || content === null || content === undefined) return ''
  return visibleText(String(content)).replace(/[&<>"']/g, (character) => entities[character] ?? '')
}

/** Nothing in a text can hide or reorder the rest. Only colours and the carriage returns at line ends are dropped. */
function visibleText(text: string): string {
  // biome-ignore lint/suspicious/noControlCharactersInRegex: colour codes begin with one
  return text.replace(/\u001b\[[\d;]*m|\r(?=\n)/g, '').replace(/[^\n]+/g, showControls)
}

/** Data for a page's script. With no `<` in it, nothing in it can end its element. */
export function dataBlock(id: string, data: unknown): Html {
  const json = JSON.stringify(data, (_, value) => (typeof value === 'string' ? plainText(value) : value))
  return script(html`type="application/json" id="${id}"`, json.replaceAll('<', '\\u003c'))
}

/** Not made by `html`: the bundler rewrites a tagged template that closes a script, with a helper that is not shipped. */
function script(attributes: Html, trusted: string): Html {
  return new Html(`<script ${attributes.source}>${trusted}</script>`)
}

/** Text as it was written. Its lines wrap, so it needs no scroll bar of its own. */
export function block(text: string): Html {
  return html`<pre>${text.trimEnd().replace(/^\n+/, '')}</pre>`
}

export function disclosure(label: HtmlContent, body: HtmlContent, isOpen = false): Html {
  return html`<details class="part"${isOpen && html` open`}><summary>${label}</summary>${body}</details>`
}

/** Lets something wide scroll sideways, by keyboard too. */
export function scroller(label: string, body: HtmlContent): Html {
  return html`<div class="scroller" role="group" aria-label="${label}" tabindex="0">${body}</div>`
}

export function section(id: string, title: string, lead: HtmlContent, body: HtmlContent): Html {
  return html`<section aria-labelledby="${id}"><h2 id="${id}">${title}</h2>${lead && html`<p class="lead">${lead}</p>`}${body}</section>`
}

/** What a person wrote as Markdown. Code spans are set as code, and all else stays as it is. */
export function prose(text: string): Html {
  const parts = text.split(/(?<![`\\])`([^`\n]+)`(?!`)/)
  return html`${parts.map((part, index) => (index % 2 ? html`<code>${part}</code>` : part))}`
}

/** Names and their values. One without a value is left out. */
export function facts(entries: [string, HtmlContent][]): Html {
  return html`<dl class="facts">${entries.map(([name, value]) => Boolean(value) && html`<dt>${name}</dt><dd>${value}</dd>`)}</dl>`
}

export function tile(name: string, figure: HtmlContent, note: HtmlContent, status: string | false = false): Html {
  return html`<div class="card ${status}"><dt>${name}</dt><dd class="figure">${figure}</dd><dd>${note}</dd></div>`
}

export interface HtmlPage {
  title: string
  /** Names of style sheets and scripts in assets/report. */
  assets: string[]
  /** Names of bundled scripts: `diff` for `browser/diff.entry.ts`. */
  scripts?: string[]
  /** Whether the page may send requests to the server that it came from. */
  isServed?: boolean
  body: HtmlContent
}

/** One file that needs nothing else. Its policy lets it load nothing, and run no script but its own. */
export function page({ title, assets, scripts = [], isServed = false, body }: HtmlPage): string {
  const paths = [
    ...['page', ...scripts].map((name) => assetPath(`../dist/browser/${name}.js`)),
    ...['page.css', ...assets].map((name) => assetPath(`report/${name}`)),
  ]
  const read = (ending: string) =>
    paths.filter((path) => path.endsWith(ending)).map((path) => readFileSync(path, 'utf8').replaceAll('\r\n', '\n'))
  const codes = read('.js')
  const hashes = codes.map((code) => `'sha256-${createHash('sha256').update(code).digest('base64')}'`)
  const connections = isServed ? "'self'" : "'none'"
  const policy = `default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src ${hashes.join(' ')}; connect-src ${connections}; base-uri 'none'; form-action 'none'`
  return html`<!doctype html>
    <html lang="en">
    <head>
    <meta charset="utf-8">
    <meta http-equiv="Content-Security-Policy" content="${policy}">
    <meta name="viewport" content="width=device-width, initial-scale=1">
    <meta name="generator" content="tieoff">
    <title>${title}</title>
    <link rel="icon" href="data:,">
    <style>${new Html(read('.css').join('\n'))}</style>
    </head>
    <body>
    <main>${body}</main>
    ${codes.map((code) => script(html`type="module"`, code))}
    </body>
    </html>
  `.source
}
