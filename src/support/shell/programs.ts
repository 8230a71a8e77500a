import { posix } from 'node:path'
import { parseShell, unknownWords } from './parse-shell.js'

const interpreter = /^((ba|z|da)?sh|source|\.|node(mon)?|tsx|ts-node|bun|deno|python[\d.]*|ruby|perl|php)$/
/** Words that come before a program without being it. */
const wrapper = /^(\w+=.*|exec|env|cross-env|time|nohup|sudo|npx|uv|poetry|run)$/s

/** The paths of the programs and scripts that a shell script or a Makefile runs, as they are spelt there. */
export function programsRunBy(text: string): string[] {
  const shell = text.replace(/^[ \t]*[@+]/gm, '')
  return parseShell(shell).flatMap(({ words }) => {
    const start = words.findIndex((word) => !wrapper.test(word))
    const [program = '', ...args] = start === -1 ? [] : words.slice(start)
    const isOperand = (word: string) => !/^(-|run$)/.test(word) && word !== unknownWords
    const operands = interpreter.test(posix.basename(program)) ? args.filter(isOperand) : []
    return [...(program.includes('/') ? [program] : []), ...operands.slice(0, 1)]
  })
}
