// The script of every page.

import { listenForKeys } from './keyboard.js'
import { revealLinkTargets } from './reveal.js'

revealLinkTargets()
listenForKeys()
