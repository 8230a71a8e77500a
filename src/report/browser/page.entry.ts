// The script of every page.

import { revealLinkTargets } from './reveal.js'

revealLinkTargets()
