// jiti's compiler fails on a decorated field, as NestJS and TypeORM have them. This plugin for it moves a field's
// decorators into a static block, which calls them as TypeScript's `experimentalDecorators` would.

/** @param {any} babel */
function fieldDecorators({ types, template }) {
  const callDecorators = template.statement(`{
    const tieoffDescriptor = DECORATORS.reduceRight((given, decorate) => decorate(OWNER, KEY, given) || given, undefined)
    if (tieoffDescriptor) Object.defineProperty(OWNER, KEY, tieoffDescriptor)
  }`)
  /** @param {any} field */
  const moveDecorators = (field) => {
    const { node } = field
    if (!node.decorators?.length) return
    const prototype = types.memberExpression(types.thisExpression(), types.identifier('prototype'))
    const block = callDecorators({
      DECORATORS: types.arrayExpression(node.decorators.map((/** @type {any} */ each) => each.expression)),
      OWNER: node.static ? types.thisExpression() : prototype,
      KEY: types.isIdentifier(node.key) && !node.computed ? types.stringLiteral(node.key.name) : node.key,
    })
    node.decorators = null
    field.insertAfter(types.staticBlock(block.body))
  }
  /** @param {any} program */
  const Program = (program) => program.traverse({ ClassProperty: moveDecorators })
  return { visitor: { Program } }
}

module.exports = { fieldDecorators }
