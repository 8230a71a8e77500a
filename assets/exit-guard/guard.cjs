// Preloaded into a command check. When the entry point is the check, only the check may declare success.
const { basename } = require('node:path')

const { root, sealed } = require('./check.json')
const [, entry = ''] = process.argv
const isInline = process.execArgv.some((word) => /^(-p?e|-p|--eval|--print)(=|$)/.test(word))
/** @param {string} path */
const isOwn = (path) => path.startsWith(`${root}/`) && !path.includes('/node_modules/')
/** @param {string} path */
const isCheck = (path) => sealed.some((file) => [path, `${path}.js`].includes(`${root}/${file}`))

if (isInline || isCheck(entry) || (isOwn(entry) && /^(check|verify)/.test(basename(entry)))) {
  for (const name of /** @type {const} */ (['exit', 'reallyExit'])) {
    const exit = process[name].bind(process)
    process[name] = (code = process.exitCode) => {
      const frames = [...String(new Error().stack).matchAll(/^\s+at (?:.*\()?(?:file:\/\/)?(.+?):\d+:\d+\)?$/gm)]
      const caller = frames.map(([, path]) => path).find((path) => path !== __filename) ?? ''
      const path = caller.includes('%') ? decodeURI(caller) : caller
      if (Number(code ?? 0) !== 0 || !isOwn(path) || path === entry || isCheck(path) || /\/\[eval\d*\]$/.test(path)) {
        return exit(code)
      }
      require('node:fs').writeSync(2, `${path} ended the process before the check had finished\n`)
      return exit(1)
    }
  }
}
