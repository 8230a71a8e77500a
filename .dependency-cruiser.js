// The top folders of src/, from the top layer down. A folder imports only from layers below its own.
const layers = [
  ['cli'],
  ['hooks', 'report'],
  ['bench', 'mine', 'draft'],
  ['run'],
  ['baseline', 'qa', 'audit'],
  ['project'],
  ['engine'],
  ['measures'],
  ['grading'],
  ['test-environment'],
  ['agents'],
  ['plan'],
  ['runners'],
  ['environment'],
  ['test-results'],
  ['store'],
  ['sandbox'],
  ['support'],
]

const inside = (folders) => `^src/(${folders.join('|')})/`

const layerRules = layers.flatMap((layer, depth) =>
  layer.map((folder) => ({
    name: 'imports-point-down',
    comment: `${folder}/ may import only the layers below it. Move the code down, or pass it in.`,
    from: { path: inside([folder]) },
    to: { path: '^src/', pathNot: inside([folder, ...layers.slice(depth + 1).flat()]) },
  })),
)

const rules = [
  ...layerRules,
  {
    name: 'import-the-index',
    comment: 'Import another top folder through its index.ts, and export there what you need.',
    from: { path: '^src/([^/]+)' },
    to: { path: '^src/[^/]+/', pathNot: ['^src/$1/', '^src/[^/]+/index\\.ts$'] },
  },
  {
    name: 'folder-has-a-layer',
    comment: 'Add a new top folder to the layers in .dependency-cruiser.js.',
    from: {},
    to: { path: '^src/[^/]+/', pathNot: inside(layers.flat()) },
  },
  {
    name: 'no-cycles',
    comment: 'These files import each other. Move what they share to a file of its own.',
    from: {},
    to: { circular: true },
  },
  {
    name: 'resolvable',
    comment: 'No rule can be checked for an import that is not found.',
    from: {},
    to: { couldNotResolve: true, path: '^\\.' },
  },
]

export default {
  forbidden: rules.map((rule) => ({ severity: 'error', ...rule })),
  // The compiler has no interface for other programs, so SWC reads the source. It sees imports of types too.
  options: { parser: 'swc', doNotFollow: 'node_modules' },
}
