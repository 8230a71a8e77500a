import {
  endOf,
  fieldOf,
  identifiersIn,
  kindOf,
  type MaskedSource,
  namedChildren,
  oneLine,
  type SyntaxNode,
  startOf,
  textOf,
} from '../../support/index.js'

/** Nodes around a declaration that add its keywords or its type, as in `export const`. */
const wrapperKinds = /^(export_statement|(lexical|variable|ambient|field|constant|type|const|var)_declaration)$/
const bodyKinds = /^(=|=>|\{|(statement_)?block|object(_type)?|\w+_body|(field_)?declaration_list|enum_variant_list)$/

/** Undefined where the node declares no plain name, as when it destructures a value or assigns to a member. */
export function findName(node: SyntaxNode): SyntaxNode | undefined {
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
export function startOfHeading(node: SyntaxNode, name: SyntaxNode, masked: string): number | undefined {
  const line = masked.slice(masked.lastIndexOf('\n', startOf(name)) + 1, startOf(name))
  const start = startOf(name) - line.trimStart().length
  return startOf(withWrappers(node)) <= start ? start : undefined
}

function withWrappers(node: SyntaxNode): SyntaxNode {
  const parent = node.parent()
  const isWrapped = parent && wrapperKinds.test(kindOf(parent)) && kindOf(node.prev()) !== ','
  return isWrapped ? withWrappers(parent) : node
}

export function endOfHeading(node: SyntaxNode): number {
  // In Go, the body belongs to the type that follows the name.
  const type = kindOf(node) === 'type_spec' ? fieldOf(node, 'type') : undefined
  const body = (type ?? node).children().find((child) => bodyKinds.test(kindOf(child)))
  return body ? startOf(body) : endOf(node)
}

/** A heading on one line, with its default values and without its comments. */
export function signatureOf({ masked, strings, text }: MaskedSource, start: number, end: number): string {
  const characters = masked.slice(start, end).split('')
  for (const { at, text: inner } of strings.filter((each) => each.at >= start && each.at < end))
    characters.splice(at - start, inner.length + 2, ...text.slice(at, at + inner.length + 2).split(''))
  return oneLine(characters.join(''))
    .replace(/\( /g, '(')
    .replace(/,? \)/g, ')')
    .replace(/ ?[,:;]$/, '')
}

/** For Python and JavaScript. A destructured parameter gives each of its names. */
export function parameterNames(callable: SyntaxNode, masked: string): string[] {
  return namedChildren(fieldOf(callable, 'parameters')).flatMap((parameter) => {
    const pattern = fieldOf(parameter, 'pattern') ?? parameter
    const text = masked.slice(startOf(pattern), endOf(pattern))
    return text.startsWith('{') ? [...identifiersIn(text)] : (/^[*.]*([\w$]+)/.exec(text)?.[1] ?? [])
  })
}
