import { existsSync } from 'node:fs'
import { findProgram } from '../../src/sandbox/programs.js'
import { toolsFolder } from './needs.js'

/** The oldest bubblewrap that the system offers, which `.ci/install-programs` unpacks, or else the installed one. */
export function oldestBubblewrap() {
  const unpacked = `${toolsFolder}/old-bubblewrap/usr/bin/bwrap`
  return existsSync(unpacked) ? unpacked : findProgram('bwrap')
}

const refusing = (pattern, program) =>
  `#!/bin/sh\ncase "$*" in ${pattern}) echo "bwrap: Unknown option" >&2; exit 1;; esac\nexec ${program} "$@"\n`

/** A script that runs bubblewrap like one before 0.11, which knows no overlays. */
export const oldBubblewrap = (program = findProgram('bwrap')) => refusing('*--overlay-src*', program)

/** The same, where `mount` cannot make an overlay either. */
export const withoutOverlays = (program = findProgram('bwrap')) => refusing('*--overlay-src*|*lowerdir=*', program)
