// The script of every page.

import { followBarHeight } from './bar-height.js'
import { listenForKeys } from './keyboard.js'
import { revealLinkTargets } from './reveal.js'

revealLinkTargets()
listenForKeys()
followBarHeight()
