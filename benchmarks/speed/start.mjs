import { cli, ratio, sideBySide, timed } from './timing.mjs'

export function start() {
  const { help, bare } = sideBySide(41, {
    help: () => timed([process.execPath, cli, '--help']).ms,
    bare: () => timed([process.execPath, '-e', '0']).ms,
  })
  return [ratio('`tieoff --help` against `node -e 0`', help, bare, 2)]
}
