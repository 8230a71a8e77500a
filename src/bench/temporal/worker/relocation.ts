import { createHash } from 'node:crypto'

interface Places {
  desk: string
  workspace: string
}

/** Agents file a conversation under its workspace: by the path, by the path with dashes, or by its hash. */
export function relocation(from: Places, to: Places) {
  const formsOf = ({ desk, workspace }: Places) => [
    desk,
    desk.replace(/[^a-z0-9]/gi, '-'),
    desk.replaceAll('/', '-'),
    createHash('sha256').update(workspace).digest('hex'),
  ]
  const [olds, news] = [formsOf(from), formsOf(to)]
  return (text: string, encoding: BufferEncoding = 'utf8') =>
    olds.reduce((result, old, index) => {
      const [was, is] = [old, news[index] ?? old].map((form) => Buffer.from(form).toString(encoding))
      return olds.indexOf(old) === index ? result.split(was ?? old).join(is) : result
    }, text)
}
