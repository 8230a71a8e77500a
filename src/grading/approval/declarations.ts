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
  // What a Ruby file defines is not known from here, so it goes by its path.
  const required = path.endsWith('.rb') && /^require(?:_relative)? (?:\( )?("\S+)( \))?$/.exec(key)?.[1]
  if (required) return [{ name: required, source: required }]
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
const rubyHook = /^((before|after|around)(_\w+)?|subject|run)$/
/** RSpec's eager values, and PHPUnit's hooks of any name. */
const hookHead = /^((let|subject) !|# \[ (Before|After))/
const declaration =
  /^(?:export )?(?:async )?(?:const|let|var|function|class|type|interface|enum) ([\w$]+)|^(\w+) (?:: [^=]+)?= /

/** The name that a unit declares, if it takes effect only where that name is used. */
export function declaredNameOf({ path, name, key, isTest }: SourceUnit): string | undefined {
  const [, declared, assigned] = declaration.exec(key) ?? []
  const found = name || declared || assigned
  const patches = name === '' && /\b(spyOn|mock|stub|patch|setattr)\b/.test(key)
  const isHook = hook.test(found ?? '') || hookHead.test(key) || (path.endsWith('.rb') && rubyHook.test(name))
  return found === undefined || isTest || patches || isHook || /\bautouse\b/.test(key) ? undefined : found
}
