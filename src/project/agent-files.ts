import { existsSync } from 'node:fs'
import { basename, dirname, join } from 'node:path'
import { isSecretFile } from '../store/index.js'
import { isWithin, parentsOf } from '../support/index.js'
import { listIgnoredFiles } from './cited-files.js'

/** Agents read these in any folder. */
const instructionFiles = [
  'AGENTS.md',
  'AGENTS.override.md',
  'AGENT.md',
  'CLAUDE.md',
  'CLAUDE.local.md',
  'GEMINI.md',
  'QWEN.md',
]
/** Never a tool's whole folder, which also holds its plans, transcripts and logins. Nor .mcp.json, which reaches live systems. */
const settingsPaths = [
  ...['CLAUDE.md', 'settings.json', 'settings.local.json', 'rules', 'commands', 'agents', 'skills', 'hooks'].map(
    (name) => `.claude/${name}`,
  ),
  ...['.agents/skills', '.codex/config.toml', '.codex/skills', '.gemini/settings.json', '.gemini/GEMINI.md'],
  ...['.cursor/rules', '.cursorrules', '.windsurf/rules', '.windsurfrules', '.clinerules', '.kiro/steering'],
  ...['.github/copilot-instructions.md', '.github/instructions', '.openhands/microagents', '.pi/settings.json'],
  ...['opencode.json', 'opencode.jsonc', '.specify/memory', 'openspec/project.md'],
]

/** The settings and instructions for coding agents that git ignores, as they apply to work in the package `dir`. */
export async function findAgentFiles(root: string, dir: string, ignored: string[]): Promise<string[]> {
  const folders = ['', ...parentsOf(`${dir}/`)]
  const places = folders
    .flatMap((folder) => [...instructionFiles, ...settingsPaths].map((name) => join(folder, name)))
    .filter((path) => existsSync(join(root, path)))
  const files = await listIgnoredFiles(root, places)
  const found = places.flatMap((place) => {
    const inside = files.filter((file) => isWithin(file, place))
    const plain = inside.filter((file) => file === place || !isSecretFile(root, file))
    return plain.length > 0 && plain.length === inside.length ? place : plain
  })
  const nested = ignored.filter(
    (path) => instructionFiles.includes(basename(path)) && (dir === '' || isWithin(dirname(path), dir)),
  )
  return [...new Set([...found, ...nested])]
}
