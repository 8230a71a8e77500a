import { readFileSync } from 'node:fs'
import { join, resolve } from 'node:path'
import { makeFolder } from './files.js'
import { readProfile } from './seatbelt-profile.cjs'

/**
 * Programs that behave as a Mac's are said to. `sandbox-exec` keeps its profile, holds Node to it, and lets a shell
 * signal only what it started. `ps` shows no environment, as under SIP. `edit` is a sed script that spoils the profile.
 */
export function makeMacPrograms(edit = '') {
  const apple = makeFolder({ 'T/theirs/notes': '', 'T/tmp.Ab3dEf9hIj': '', 'C/clang/module': '' })
  const folder = makeFolder({
    getconf: `#!/bin/sh\necho ${apple}/T/\n`,
    ps: '#!/bin/sh\nexec /bin/ps -x -o pid=,comm=\n',
    'sandbox-exec': `#!/bin/bash
export STAND_IN_PROFILE=$TMPDIR/profile NODE_OPTIONS='--require ${resolve('test/support/seatbelt-profile.cjs')}'
printf %s "$2" | sed -E '${edit}' | tee "$STAND_IN_PROFILE" > "\${0%/*}/profile"
kill() { grep -qsF "STAND_IN_PROFILE=$STAND_IN_PROFILE" /proc/$2/environ && builtin kill "$@"; }
export -f kill
shift 2
exec "$@"
`,
  })
  return { folder, apple, readLastProfile: () => readProfile(readFileSync(join(folder, 'profile'), 'utf8')) }
}
