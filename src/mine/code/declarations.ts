import {
  endOf,
  fieldOf,
  findByKind,
  type Grammar,
  grammarOf,
  identifiersIn,
  isCompiledLanguage,
  kindOf,
  type MaskedSource,
  namedChildren,
  oneLine,
  parseSource,
  type SyntaxNode,
  startOf,
  textOf,
} from '../../support/index.js'

/** A name that source code declares outside any function, or a field that a method sets. */
export interface Declaration {
  name: string
  /** The class or type that it belongs to, or `''`. */
  owner: string
  /** Its heading alone, with nothing of its body or value. */
  signature: string
  /** What a caller relies on: its parameters' names, or in a compiled language its types. */
  shape: string
  parameters: string[]
  isPublic: boolean
}

const scriptKinds = {
  type: 'class_declaration abstract_class_declaration interface_declaration enum_declaration type_alias_declaration',
  function:
    'function_declaration generator_function_declaration function_signature method_definition method_signature abstract_method_signature',
  value: 'variable_declarator assignment_expression public_field_definition property_signature enum_assignment pair',
}

/** The kinds of node that declare a name. What a type holds are its members, and what a function holds is local. */
const declaringKinds: Record<Grammar, Record<'type' | 'function' | 'value', string>> = {
  TypeScript: scriptKinds,
  Tsx: scriptKinds,
  python: { type: 'class_definition', function: 'function_definition', value: 'assignment' },
  go: {
    type: 'type_spec type_alias',
    function: 'function_declaration method_declaration',
    value: 'const_spec var_spec field_declaration method_elem',
  },
  rust: {
    type: 'struct_item enum_item trait_item type_item associated_type impl_item',
    // A module inside a file mostly holds its tests.
    function: 'function_item function_signature_item macro_definition mod_item',
    value: 'const_item static_item field_declaration enum_variant',
  },
  java: {
    type: 'class_declaration interface_declaration enum_declaration record_declaration',
    function: 'method_declaration constructor_declaration',
    value: 'variable_declarator enum_constant',
  },
  kotlin: {
    type: 'class_declaration object_declaration type_alias',
    function: 'function_declaration',
    value: 'property_declaration enum_entry',
  },
}

const functionValueKinds = /^(arrow_function|function_expression|generator_function)$/

export function findDeclarations(path: string, source: MaskedSource): Declaration[] {
  // There is no grammar for these, and the fallback would misread them.
  if (source.language === 'ruby' || source.language === 'php') return []
  const kinds = declaringKinds[grammarOf(path)]
  const [typeKinds, functionKinds] = [kinds.type.split(' '), kinds.function.split(' ')]
  const isCompiled = isCompiledLanguage(source.language)
  const found: Declaration[] = []
  const types: { name: string; end: number; isPublic: boolean }[] = []
  let endOfFunction = 0
  const root = parseSource(path, withMacrosAsBlocks(source))
  for (const node of findByKind(root, ...Object.values(kinds).join(' ').split(' '))) {
    const owner = types.findLast(({ end }) => end > startOf(node))
    if (startOf(node) < endOfFunction) {
      const field = /^(?:self|this)\.([\w$]+)$/.exec(textOf(fieldOf(node, 'left')))?.[1]
      if (field && owner)
        found.push({ name: field, owner: owner.name, signature: field, shape: '', parameters: [], isPublic: false })
      continue
    }
    const value = fieldOf(node, 'value') ?? fieldOf(node, 'right')
    const callable = functionKinds.includes(kindOf(node)) ? node : functionValueKinds.test(kindOf(value)) && value
    const nameNode = findName(node)
    const start = nameNode && startOfHeading(node, nameNode, source.masked)
    if (callable) endOfFunction = endOf(node)
    if (start === undefined) continue
    const name = textOf(nameNode)
    const end = endOfHeading(callable || node)
    const heading = source.masked.slice(start, end)
    const isPublic = (owner?.isPublic ?? true) && isExported(source, name, heading, owner !== undefined)
    if (typeKinds.includes(kindOf(node))) types.push({ name, end: endOf(node), isPublic })
    // A plain `impl` only adds members to a type.
    if (kindOf(node) === 'impl_item' && !fieldOf(node, 'trait')) continue
    const receiver = /(\w+)(?:\[.*\])?\)$/.exec(textOf(fieldOf(node, 'receiver')))?.[1]
    const parameters = callable && !isCompiled ? parameterNames(callable, source.masked) : []
    found.push({
      name,
      owner: receiver ?? owner?.name ?? '',
      signature: signatureOf(source, start, end),
      shape: isCompiled ? oneLine(heading.replace(/\bfinal /g, '')) : parameters.join(),
      parameters,
      isPublic: isPublic && !/^[a-z_]/.test(receiver ?? ''),
    })
  }
  return found
}

/** Rust's grammar sees only tokens inside a macro such as `cfg_if! { … }`. Without its name, it is a block of items. */
function withMacrosAsBlocks({ language, text }: MaskedSource): string {
  return language === 'rust' ? text.replace(/^[\w:]+!(?= *\{)/gm, (name) => ' '.repeat(name.length)) : text
}

function isExported({ language, masked }: MaskedSource, name: string, heading: string, isMember: boolean): boolean {
  if (language === 'go') return !/^[a-z_]/.test(name)
  if (language === 'rust') {
    if (heading.startsWith('impl')) return !new RegExp(`^(struct|enum) ${name}\\b`, 'm').test(masked)
    return /^(pub |[A-Z])/.test(heading)
  }
  if (language === 'java') return /\b(public|protected) /.test(heading) || /^[A-Z_\d]+\b/.test(heading)
  if (isPrivateName(name) || /^private /.test(heading)) return false
  return language === 'python' || isMember || /^(export|module\.exports|exports\.|class |\w+\.prototype)/.test(heading)
}

export function isPrivateName(name: string): boolean {
  return /^_(?!_\w+__$)/.test(name)
}

/** Nodes around a declaration that add its keywords or its type, as in `export const`. */
const wrapperKinds = /^(export_statement|(lexical|variable|ambient|field|constant|type|const|var)_declaration)$/
const bodyKinds = /^(=|=>|\{|(statement_)?block|object(_type)?|\w+_body|(field_)?declaration_list|enum_variant_list)$/

/** Undefined where the node declares no plain name, as when it destructures a value or assigns to a member. */
function findName(node: SyntaxNode): SyntaxNode | undefined {
  const target = fieldOf(node, 'left')
  if (kindOf(node) === 'assignment_expression') {
    const isExport = /^((module\.)?exports|\w+\.prototype)$/.test(textOf(fieldOf(target, 'object')))
    return isExport ? fieldOf(target, 'property') : undefined
  }
  if (kindOf(node) === 'impl_item') return innermostType(fieldOf(node, 'type'))
  // Kotlin's grammar names no fields.
  const holder = namedChildren(node).find((child) => kindOf(child) === 'variable_declaration') ?? node
  const name = target ?? fieldOf(node, 'name') ?? fieldOf(node, 'key') ?? namedChildren(holder).find(isIdentifier)
  return isIdentifier(name) ? name : undefined
}

/** JavaScript's `#private` names are left out, since no test can reach them. */
const isIdentifier = (node: SyntaxNode | undefined) => /^(?!private_).*identifier$/.test(kindOf(node))

/** The `Name` in Rust's `&path::Name<T>`. */
function innermostType(type: SyntaxNode | undefined): SyntaxNode | undefined {
  const inner = fieldOf(type, 'type') ?? fieldOf(type, 'name')
  return inner ? innermostType(inner) : type
}

/**
 * A heading starts on the line of its name, which leaves out the annotations above it. Undefined if other code comes
 * first on that line, as it does for a loop's variable or a key in a call's arguments.
 */
function startOfHeading(node: SyntaxNode, name: SyntaxNode, masked: string): number | undefined {
  const line = masked.slice(masked.lastIndexOf('\n', startOf(name)) + 1, startOf(name))
  const start = startOf(name) - line.trimStart().length
  if (startOf(withWrappers(node)) > start) return undefined
  return kindOf(node) === 'method_declaration' ? Math.min(start, startAfterAnnotations(node)) : start
}

/** A Java method's modifiers and return type may stand on a line above its name. */
function startAfterAnnotations(method: SyntaxNode): number {
  const parts = method.children().flatMap((child) => (kindOf(child) === 'modifiers' ? child.children() : child))
  return startOf(parts.find((part) => !/(annotation|comment)$/.test(kindOf(part))) ?? method)
}

function withWrappers(node: SyntaxNode): SyntaxNode {
  const parent = node.parent()
  const isWrapped = parent && wrapperKinds.test(kindOf(parent)) && kindOf(node.prev()) !== ','
  return isWrapped ? withWrappers(parent) : node
}

function endOfHeading(node: SyntaxNode): number {
  // In Go, the body belongs to the type that follows the name.
  const type = kindOf(node) === 'type_spec' ? fieldOf(node, 'type') : undefined
  const body = (type ?? node).children().find((child) => bodyKinds.test(kindOf(child)))
  return body ? startOf(body) : endOf(node)
}

/** A heading on one line, with its default values and without its comments. */
function signatureOf({ masked, strings, text }: MaskedSource, start: number, end: number): string {
  const characters = masked.slice(start, end).split('')
  for (const { at, text: inner } of strings.filter((each) => each.at >= start && each.at < end))
    characters.splice(at - start, inner.length + 2, ...text.slice(at, at + inner.length + 2).split(''))
  return oneLine(characters.join(''))
    .replace(/\( /g, '(')
    .replace(/,? \)/g, ')')
    .replace(/ ?[,:;]$/, '')
}

/** For Python and JavaScript. A destructured parameter gives each of its names. */
function parameterNames(callable: SyntaxNode, masked: string): string[] {
  return namedChildren(fieldOf(callable, 'parameters')).flatMap((parameter) => {
    const pattern = fieldOf(parameter, 'pattern') ?? parameter
    const text = masked.slice(startOf(pattern), endOf(pattern))
    return text.startsWith('{') ? [...identifiersIn(text)] : (/^[*.]*([\w$]+)/.exec(text)?.[1] ?? [])
  })
}
