export { unsentComments } from './comments.js'
export { putNote, readNotes } from './notes.js'
