import { createHash } from 'node:crypto'

interface AgentPaths {
  workdir: string
  workspace: string
}

/** Gives a function that rewrites one worker's paths to another's. Agents name a workspace by its path, with dashes, or by its hash. */
export function createRelocator(from: AgentPaths, to: AgentPaths) {
  const formsOf = ({ workdir, workspace }: AgentPaths) => [
    workdir,
    workdir.replace(/[^a-z0-9]/gi, '-'),
    workdir.replaceAll('/', '-'),
    createHash('sha256').update(workspace).digest('hex'),
  ]
  const [olds, news] = [formsOf(from), formsOf(to)]
  return (text: string, encoding: BufferEncoding = 'utf8') => {
    const encode = (form: string) => Buffer.from(form).toString(encoding)
    const relocate = (result: string, old: string) =>
      result.split(encode(old)).join(encode(news[olds.indexOf(old)] ?? old))
    return [...new Set(olds)].reduce(relocate, text)
  }
}
