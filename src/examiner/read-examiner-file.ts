import { lstatSync } from 'node:fs'
import { join } from 'node:path'
import { type Node, type ParseError, parseTree, printParseErrorCode } from 'jsonc-parser'
import { decodeText, megabytes, readOrEmpty, tryOrUndefined } from '../support/index.js'
import { examinerFileName } from './prompt/wording.js'

/** The file's two lists, whose items may be anything. `problem` is a clause that says why there are none. */
export type ExaminerFile = { questions: unknown[]; probes: unknown[] } | { problem: string }

const mostBytes = 1_000_000
/** Deeper than this there is nothing that could be used. */
const mostDepth = 5

/** Reads what the examiner has left at the top of its workspace, which git may well ignore. */
export function readExaminerFile(folder: string): ExaminerFile {
  const path = join(folder, examinerFileName)
  const stats = tryOrUndefined(() => lstatSync(path))
  if (!stats) return { problem: `there is no ${examinerFileName} at the top of the workspace` }
  // A link could lead tieoff, which has no sandbox around it, to a file that the examiner may not read.
  if (!stats.isFile()) {
    const kind = stats.isSymbolicLink() ? 'a link' : stats.isDirectory() ? 'a folder' : 'a pipe or a device'
    return { problem: `${examinerFileName} is ${kind}, and not a plain file` }
  }
  if (stats.size > mostBytes) return { problem: `${examinerFileName} is larger than ${megabytes(mostBytes)}` }
  return parseExaminerFile(decodeText(readOrEmpty(path, { mostBytes, followsLink: false })))
}

/** No problem quotes the text, which may hold a secret. */
export function parseExaminerFile(text: string): ExaminerFile {
  if (text.trim() === '') return { problem: `${examinerFileName} is empty, or cannot be read` }
  const errors: ParseError[] = []
  const root = tryOrUndefined(() => parseTree(text, errors, { allowTrailingComma: true }))
  const [error] = errors
  if (error || !root) {
    const line = text.slice(0, error?.offset).split('\n').length
    const where = error ? `${printParseErrorCode(error.error)} on line ${line}` : 'it is nested too deeply'
    return { problem: `${examinerFileName} is not valid JSON (${where})` }
  }
  const { questions, probes } = Object(readValue(root, text, 0)) as Record<string, unknown>
  if (!Array.isArray(questions) && !Array.isArray(probes))
    return { problem: `${examinerFileName} is not an object with the lists "questions" and "probes"` }
  return { questions: [questions ?? []].flat(), probes: [probes ?? []].flat() }
}

/** In a list of options a number or a boolean is read as it is spelt, since `1.0` and `1` are different outcomes. */
function readValue(node: Node, text: string, depth: number): unknown {
  const { type, children = [], offset, length, parent } = node
  if (depth > mostDepth) return null
  if (type === 'array') return children.map((child) => readValue(child, text, depth + 1))
  if (type === 'object') {
    const pairs = children.map((property) => property.children ?? [])
    return Object.fromEntries(pairs.map(([key, value]) => [key?.value, value && readValue(value, text, depth + 1)]))
  }
  const isOption = parent?.type === 'array' && parent.parent?.children?.[0]?.value === 'options'
  return isOption && type !== 'string' ? text.slice(offset, offset + length) : node.value
}
