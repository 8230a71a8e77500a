// The live page: it follows the run, and sends a person's decisions.

import { listenForActions } from './review/actions.js'
import { watchForChangedWork } from './review/changed-work.js'
import { keepConnected } from './review/connection.js'
import { keepDrafts } from './review/drafts.js'
import { nameForms } from './review/forms.js'
import { loadPartsOnOpening } from './review/parts.js'
import { listenForShortcuts } from './review/shortcuts.js'
import { keepStatus } from './review/status.js'
import { guardClicks } from './review/stray-clicks.js'

nameForms(document)
watchForChangedWork()
keepDrafts()
loadPartsOnOpening()
listenForActions()
listenForShortcuts()
guardClicks()
keepStatus()
void keepConnected()
