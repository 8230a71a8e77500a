import { existsSync, mkdirSync, readFileSync, rmSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { applyEdits, modify, type ParseError, parse, printParseErrorCode } from 'jsonc-parser'
import { z } from 'zod'
import { hookFiles, hookSignature } from '../project/index.js'
import { decodeText, InputError, replaceFile } from '../support/index.js'

export type HookAgent = keyof typeof hookFiles

const hour = 3600
const events: Record<HookAgent, { names: string[]; timeout: number }> = {
  claude: { names: ['Stop', 'SubagentStop'], timeout: hour },
  codex: { names: ['Stop', 'SubagentStop'], timeout: hour },
  gemini: { names: ['AfterAgent'], timeout: hour * 1000 },
}

/** Claude Code ends a turn after 8 blocks in a row, and each request and repair is one. The odd value marks it as ours. */
const blockCap = { name: 'CLAUDE_CODE_STOP_HOOK_BLOCK_CAP', value: '997' }

const group = z.looseObject({ hooks: z.array(z.looseObject({ command: z.string().optional() })).default([]) })
const section = z.record(z.string(), z.unknown()).optional()
const settings = z.looseObject({ hooks: section, env: section })

export interface SettingsChange {
  path: string
  /** Undefined when nothing is left of the file. */
  text: string | undefined
}

/** An agent's settings with tieoff's hooks set to `command`, or taken out. All else keeps its text, comments included. */
export function changeHooks(root: string, agent: HookAgent, command: string | undefined): SettingsChange | undefined {
  const path = join(root, hookFiles[agent])
  const before = existsSync(path) ? decodeText(readFileSync(path)) : ''
  let text = before.trim() === '' ? '{}\n' : before
  const indent = /^[ \t]+/m.exec(text)?.[0] ?? '  '
  const formattingOptions = { insertSpaces: indent[0] === ' ', tabSize: indent.length }
  const set = (place: (string | number)[], value: unknown, isArrayInsertion = false) => {
    text = applyEdits(text, modify(text, place, value, { formattingOptions, isArrayInsertion }))
  }
  let hasRemoved = false
  for (const name of events[agent].names) {
    // From the end, so that the positions still to visit stay as they are.
    for (const [at, { hooks }] of [...parseHookGroups(path, text, name).entries()].reverse()) {
      const index = hooks.findIndex((hook) => hook.command?.endsWith(hookSignature))
      if (index === -1) continue
      set(hooks.length === 1 ? ['hooks', name, at] : ['hooks', name, at, 'hooks', index], undefined)
      if (parseHookGroups(path, text, name).length === 0) set(['hooks', name], undefined)
      hasRemoved = true
    }
    const added = { hooks: [{ type: 'command', command, timeout: events[agent].timeout }] }
    if (command) set(['hooks', name, -1], added, true)
  }
  if (!command && !hasRemoved) return undefined
  if (agent === 'claude') {
    const { [blockCap.name]: cap, ...others } = parseSettings(path, text).env ?? {}
    if (command && cap === undefined) set(['env', blockCap.name], blockCap.value)
    if (!command && cap === blockCap.value)
      set(Object.keys(others).length > 0 ? ['env', blockCap.name] : ['env'], undefined)
  }
  if (Object.keys(parseSettings(path, text).hooks ?? {}).length === 0) set(['hooks'], undefined)
  return { path, text: text.replace(/\s/g, '') === '{}' ? undefined : text }
}

export function applySettingsChange({ path, text }: SettingsChange): void {
  mkdirSync(dirname(path), { recursive: true })
  if (text === undefined) rmSync(path)
  else replaceFile(path, text)
}

function parseHookGroups(path: string, text: string, name: string) {
  const groups = z.array(group).safeParse(parseSettings(path, text).hooks?.[name] ?? [])
  if (!groups.success)
    throw new InputError(`${path}: hooks.${name} is not a list of hook groups. Mend it, and try again.`)
  return groups.data
}

function parseSettings(path: string, text: string) {
  const errors: ParseError[] = []
  const parsed = settings.safeParse(parse(text, errors, { allowTrailingComma: true }))
  const [error] = errors
  if (error) {
    const line = text.slice(0, error.offset).split('\n').length
    throw new InputError(
      `${path}:${line}: this is not JSON (${printParseErrorCode(error.error)}). Mend it, and try again.`,
    )
  }
  if (!parsed.success)
    throw new InputError(`${path}: the settings and their "hooks" and "env" must be objects. Mend it, and try again.`)
  return parsed.data
}
