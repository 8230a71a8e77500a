import type { SourceUnit } from '../../support/index.js'

/** A name that an import binds, and what it binds it to. */
export interface ImportBinding {
  name: string
  source: string
}

const isImport = /^(import|from) |^(const|let|var) [^=]+= (await import|require) \( "[^ ]+ \)( \. \w+)*$|^use /
const keywords = /\b(import|type|const|let|var|use)\b/g

/** Undefined if the unit is not an import. One that is there only for its side effects binds nothing. */
export function bindingsOf({ path, key, text }: SourceUnit): ImportBinding[] | undefined {
  if (!isImport.test(key)) return undefined
  if (path.endsWith('.go')) {
    const imports = [...text.matchAll(/(?:(?!import)\b(\w+) +)?"([^"]*?([^"/]+))"/g)]
    return imports.map(([, alias, source = '', last = '']) => ({ name: alias ?? last, source }))
  }
  const python = /^from (.*?) import (.*)/s.exec(key)
  const [, items = key, module = ''] = python
    ? [key, python[2], python[1]]
    : (/^(.*?)(?:from |= |(?="))(.*)/s.exec(key) ?? [])
  return items
    .replace(keywords, '')
    .split(',')
    .flatMap((item) => {
      const words = item.match(/[\w$*]+/g) ?? []
      const name = words.at(-1)
      return name ? { name, source: `${module} ${words.join(' ')}` } : []
    })
}

/** Functions that a runner calls by itself, whatever the tests say. */
const hook = /^(pytest_\w+|pytestmark|collect_ignore\w*|set_?up\w*|tear_?down\w*|init|TestMain|_|__\w+__)$/i
const declaration =
  /^(?:export )?(?:async )?(?:const|let|var|function|class|type|interface|enum) ([\w$]+)|^(\w+) (?:: [^=]+)?= /

/** The name that a unit declares, if it takes effect only where that name is used. */
export function declaredNameOf({ name, key, isTest }: SourceUnit): string | undefined {
  const [, declared, assigned] = declaration.exec(key) ?? []
  const found = name || declared || assigned
  const patches = name === '' && /\b(spyOn|mock|stub|patch|setattr)\b/.test(key)
  return found === undefined || isTest || patches || hook.test(found) || /\bautouse\b/.test(key) ? undefined : found
}
