import { z } from 'zod'
import { jsonLines, splitJsonLine } from '../../masks/index.js'
import { escapeRegExp, groupBy, InputError, jsonAs } from '../../support/index.js'
import type { RecordedRequest } from '../format.js'

const pairs = z.array(z.object({ name: z.string(), value: z.string().default('') })).default([])
const harEntry = z.object({
  request: z.object({
    method: z.string(),
    url: z.string(),
    headers: pairs,
    postData: z.object({ text: z.string().optional(), params: pairs }).nullish(),
  }),
  response: z
    .object({
      content: z
        .object({ mimeType: z.string().optional(), text: z.string().optional(), encoding: z.string().optional() })
        .optional(),
    })
    .optional(),
})
type HarEntry = z.infer<typeof harEntry>
const har = z.object({ log: z.object({ entries: z.array(harEntry) }) })

const asset = /^(image|font|audio|video)\/|css|javascript|wasm/
// The rest are the browser's own, or belong to the session that was captured.
const keptHeader = /^(accept|accept-language|content-type|authorization|x-.*)$/i

/** The requests that a HAR file holds for its main origin, less images, fonts, styles and scripts. */
export function readHar(text: string, file: string): RecordedRequest[] {
  const entries = jsonAs(text, har)?.log.entries
  if (!entries) throw new InputError(`${file} is not a whole HAR file. Save it again from the browser's network panel.`)
  const wanted = entries.filter(
    ({ request, response }) =>
      /^https?:/.test(request.url) && URL.canParse(request.url) && !asset.test(response?.content?.mimeType ?? ''),
  )
  const byOrigin = groupBy(wanted, ({ request }) => new URL(request.url).origin)
  const [main = []] = [...byOrigin.values()].sort((a, b) => b.length - a.length)
  const references = new Map<string, string>()
  const withReferences = (written: string) =>
    [...references].reduce(
      (result, [value, reference]) =>
        result.replace(new RegExp(`(?<![\\w-])${escapeRegExp(value)}(?![\\w-])`, 'g'), () => reference),
      written,
    )
  return main.map((entry, index) => {
    const { method, url, headers, postData } = entry.request
    const { pathname, search } = new URL(url)
    const form = new URLSearchParams(postData?.params.map(({ name, value }): [string, string] => [name, value]))
    const label = `request${index + 1}`
    const path = withReferences(pathname + search)
    const request = {
      name: `${method} ${path}`,
      label,
      method,
      path,
      headers: headers
        .filter(({ name }) => keptHeader.test(name))
        .map(({ name, value }): [string, string] => [name, withReferences(value)]),
      body: withReferences(postData?.text ?? form.toString()) || undefined,
    }
    for (const [at, id] of idsIn(entry)) if (!references.has(id)) references.set(id, `{{${label}.response.body.${at}}}`)
    return request
  })
}

/** What a response made up, and later requests may repeat. The app will make up others when it is replayed. */
function idsIn({ request, response }: HarEntry): [path: string, id: string][] {
  const { text = '', encoding } = response?.content ?? {}
  const lines = jsonLines(encoding === 'base64' ? Buffer.from(text, 'base64').toString() : text) ?? []
  const sent = JSON.stringify(request)
  return lines.flatMap((line): [string, string][] => {
    const [path = '', value = ''] = splitJsonLine(line) ?? []
    const id = /^"((?=.*\d)[\w.+/=-]{8,})"$/.exec(value)?.[1]
    return id && /(id|token|key|cursor|code)$/i.test(path) && !sent.includes(id) ? [[path, id]] : []
  })
}
