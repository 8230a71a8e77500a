import hljs from 'highlight.js/lib/core'
import bash from 'highlight.js/lib/languages/bash'
import c from 'highlight.js/lib/languages/c'
import cpp from 'highlight.js/lib/languages/cpp'
import csharp from 'highlight.js/lib/languages/csharp'
import css from 'highlight.js/lib/languages/css'
import dockerfile from 'highlight.js/lib/languages/dockerfile'
import go from 'highlight.js/lib/languages/go'
import ini from 'highlight.js/lib/languages/ini'
import java from 'highlight.js/lib/languages/java'
import javascript from 'highlight.js/lib/languages/javascript'
import json from 'highlight.js/lib/languages/json'
import kotlin from 'highlight.js/lib/languages/kotlin'
import makefile from 'highlight.js/lib/languages/makefile'
import markdown from 'highlight.js/lib/languages/markdown'
import php from 'highlight.js/lib/languages/php'
import python from 'highlight.js/lib/languages/python'
import ruby from 'highlight.js/lib/languages/ruby'
import rust from 'highlight.js/lib/languages/rust'
import sql from 'highlight.js/lib/languages/sql'
import swift from 'highlight.js/lib/languages/swift'
import typescript from 'highlight.js/lib/languages/typescript'
import xml from 'highlight.js/lib/languages/xml'
import yaml from 'highlight.js/lib/languages/yaml'

/** Each language, with the endings or whole names of its files. */
const languages = {
  bash: [bash, 'sh bash zsh bats'],
  c: [c, 'c h'],
  cpp: [cpp, 'cc cpp cxx hpp hh'],
  csharp: [csharp, 'cs'],
  css: [css, 'css scss less'],
  dockerfile: [dockerfile, 'dockerfile'],
  go: [go, 'go'],
  ini: [ini, 'ini toml cfg'],
  java: [java, 'java'],
  javascript: [javascript, 'js jsx mjs cjs'],
  json: [json, 'json jsonc'],
  kotlin: [kotlin, 'kt kts'],
  makefile: [makefile, 'makefile mk'],
  markdown: [markdown, 'md mdx'],
  php: [php, 'php'],
  python: [python, 'py pyi'],
  ruby: [ruby, 'rb rake gemfile rakefile'],
  rust: [rust, 'rs'],
  sql: [sql, 'sql'],
  swift: [swift, 'swift'],
  typescript: [typescript, 'ts tsx mts cts'],
  xml: [xml, 'html htm xml svg vue svelte erb csproj'],
  yaml: [yaml, 'yml yaml'],
} as const

for (const [name, [definition]] of Object.entries(languages)) hljs.registerLanguage(name, definition)

export function languageOf(path: string): string | undefined {
  const ending = path.toLowerCase().split(/[./]/).at(-1) ?? ''
  return Object.entries(languages).find(([, [, endings]]) => endings.split(' ').includes(ending))?.[0]
}

/** The syntax class of each character of `code`. The library's markup is only read, and never put on the page. */
export function classifyCharacters(code: string, language: string): string[] {
  const template = document.createElement('template')
  template.innerHTML = hljs.highlight(code, { language, ignoreIllegals: true }).value
  const classes = new Array<string>(code.length)
  const walker = document.createTreeWalker(template.content, NodeFilter.SHOW_TEXT)
  let at = 0
  for (let node = walker.nextNode(); node; node = walker.nextNode()) {
    const end = at + (node.nodeValue ?? '').length
    classes.fill(node.parentElement?.classList[0] ?? '', at, end)
    at = end
  }
  return classes
}
