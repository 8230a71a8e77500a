import { appendFileSync, closeSync, mkdirSync, openSync, writeSync } from 'node:fs'
import { dirname, join } from 'node:path'
import type { AgentEvent } from '../../agents/index.js'
import type { SecretMask } from '../../store/index.js'
import { safeName } from '../../support/index.js'

const longestLine = 1_000_000
const overlap = 4096
/** A private key whose end has yet to arrive. */
const openKey = /-----BEGIN [A-Z ]*PRIVATE KEY-----[\sA-Za-z\d+/=]{0,16000}$/

export function transcriptPath(folder: string, step: string, round: number): string {
  return join(folder, 'transcripts', `step-${safeName(step)}-round-${round}.log`)
}

/** Beside a transcript that is a stream of JSON: what the agent said, ran and edited, for people to read. */
export const digestPath = (transcript: string) => transcript.replace(/\.log$/, '.txt')

/** All that an agent printed in one round. It is masked by whole lines, since a secret may arrive in two pieces. */
export class Transcript {
  readonly #file: number
  readonly #pending = { stdout: '', stderr: '' }
  /** The command whose start is the digest's last line. */
  #running: string | undefined

  constructor(
    private readonly path: string,
    private readonly mask: SecretMask,
  ) {
    mkdirSync(dirname(path), { recursive: true })
    this.#file = openSync(path, 'a', 0o600)
  }

  add(text: string, stream: 'stdout' | 'stderr'): void {
    const all = this.#pending[stream] + text
    const end = text.includes('\n') ? endOfWholeLines(all) : 0
    this.#pending[stream] = all.slice(end)
    if (end > 0) writeSync(this.#file, this.mask(all.slice(0, end)))
    if (this.#pending[stream].length < longestLine) return
    const masked = this.mask(this.#pending[stream])
    writeSync(this.#file, masked.slice(0, -overlap))
    this.#pending[stream] = masked.slice(-overlap)
  }

  note(event: AgentEvent): void {
    const line = digestLine(event, this.#running)
    if (line === undefined) return
    this.#running = event.type === 'command' && event.state === 'started' ? event.command : undefined
    if (line) appendFileSync(digestPath(this.path), `${this.mask(line)}\n`, { mode: 0o600 })
  }

  close(): void {
    for (const rest of Object.values(this.#pending)) if (rest) writeSync(this.#file, `${this.mask(rest)}\n`)
    closeSync(this.#file)
  }
}

/** The mask knows a private key only as a whole, so its lines wait for its end. */
function endOfWholeLines(text: string): number {
  const lines = text.slice(0, text.lastIndexOf('\n') + 1)
  const key = lines.search(openKey)
  return key === -1 ? lines.length : lines.lastIndexOf('\n', key) + 1
}

/** A command is written as it starts, since another process shows the digest while the agent works. */
function digestLine(event: AgentEvent, running: string | undefined): string | undefined {
  if (event.type === 'text') return `\n${event.text.trim()}\n`
  if (event.type === 'edit') return `edits ${event.path}`
  if (event.type !== 'command') return undefined
  const isWritten = event.state === 'ended' && event.command === running
  return [!isWritten && `$ ${event.command}`, event.exitCode && `  exit ${event.exitCode}`].filter(Boolean).join('\n')
}
