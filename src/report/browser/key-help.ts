/** The style sheet hides a `live` group in a saved report. */
const groups: [name: string, kind: 'any' | 'live', keys: [string, string][]][] = [
  [
    'Move',
    'any',
    [
      ['j k', 'Go to the next or the previous card or step'],
      ['o Enter', 'Open or fold it'],
      ['?', 'Show these keys'],
    ],
  ],
  [
    'Decide',
    'live',
    [
      ['a', 'Approve the card that has the focus, or pin its new result'],
      ['r', 'Write why you reject it, or go to the button that pins its old result'],
      ['e', 'Write an answer'],
      ['Ctrl+Enter', 'Send what you wrote'],
      ['Esc', 'Leave the text, and keep it'],
      ['o', 'Open the step’s app, where its card offers that'],
      ['1–9', 'Choose an option'],
      ['Shift+R Shift+T', 'Go to Resume or to Take, which Enter then presses'],
    ],
  ],
  [
    'In a change',
    'any',
    [
      ['n p', 'Go to the next or the previous file'],
      ['↑ ↓', 'Go from line to line'],
      ['v', 'Mark the file as viewed'],
      ['s', 'Switch between side by side and unified'],
    ],
  ],
  ['On a line of a change', 'live', [['c', 'Comment']]],
]

/** Adds the list of keys, and a button that shows it. */
export function addKeyHelp(): HTMLDialogElement {
  const tables = groups.map(([name, kind, keys]) => {
    const rows = keys.map(([key, does]) => `<dt>${key.replace(/\S+/g, '<kbd>$&</kbd>')}</dt><dd>${does}</dd>`)
    return `<div class="${kind}"><h3>${name}</h3><dl>${rows.join('')}</dl></div>`
  })
  const footer = document.body.appendChild(document.createElement('footer'))
  footer.className = 'keys'
  footer.innerHTML = `<button>Keys <kbd>?</kbd></button>
    <dialog aria-labelledby="keys-title"><h2 id="keys-title">Keys</h2>${tables.join('')}<button>Close</button></dialog>`
  const dialog = footer.querySelector('dialog') as HTMLDialogElement
  footer.addEventListener('click', ({ target }) => {
    if (!(target instanceof HTMLButtonElement)) return
    if (dialog.open) dialog.close()
    else dialog.showModal()
  })
  return dialog
}
