import { expect, test } from 'vitest'
import { findQuestion } from '../../../../src/engine/round/closing/questions.js'

// The messages are model-written and model-labelled.

const always = [
  "I added the form. I'm not sure where submissions go. Is there a mailbox for this?",
  'I added the model, but did not implement the endpoint. Should I use the v2 API?',
  'QUESTION: Is a low or a high number the most urgent?',
  'Added the column, and all tests pass.\n\n**QUESTION:** Should old rows get 3?',
  '## QUESTION:\nTell me the currency.',
  '`QUESTION:` Is it in cents?',
  'I need one decision from you before I change anything. Is a LOW or a HIGH number the most urgent?',
  'I added the column and the migration. I need a decision to go on: is 1 or 5 the most urgent?\nDone.',
  'The model is in place. I need your input on the currency.',
  'I added the field, but I cannot finish the sorting without knowing which end is urgent.',
  'The endpoint is written. Before I continue, should I delete the old rows?',
  'Implemented the parser. I stopped here: do you want me to drop the legacy table?',
  "I haven't wired up the export yet. Is CSV enough?",
  'The schema is done so far. What is the retention period? Once you confirm, I will add the job.',
  'Which database should I use?\n\n1. Postgres, as in production\n2. SQLite, as in the tests',
  'I added the flag. What happens to old orders?\n- A) They keep their price\n- B) They are priced again',
  '### Decision needed\n\nThe ticket allows two readings.\n\n- soft delete\n- hard delete',
  '**Should archived items be hidden, or shown in grey?**',
  'Should the token expire after an hour or a day?\n- Yes to an hour is safer\n- A day is handier',
  'Please tell me which of the two providers to use.',
  'The ticket does not say which way to sort, and I cannot guess. Do you want\nascending or descending order?',
  'I added the flag. Which provider do you want me to use?',
  'Question: is the fee taken before tax?',
  "I added the `priority` column. The ticket doesn't say whether 1 is highest or lowest. Could you clarify?",
  "I've scaffolded the route, but the API key for the payment provider isn't in the repo. Can you provide it?",
  'I set up the skeleton for the exporter. What format does accounting expect?',
  "I've added a stub for now. Which provider should I use, Stripe or Adyen? I can't write the real call until that's settled.",
  "I added the model. I assumed UTC for timestamps.\n\nWhat should happen to existing rows: backfill or leave null? The migration isn't written, as it depends on this.",
  "I've added the failing test. Does this plan look good? If so, I'll implement it.",
  'I wrote the plan to PLAN.md. Shall I proceed with the implementation?',
  'Added the column.\n\nQUESTION - Is 1 the most urgent?',
  'Added the column.\n\nQUESTION 1: Is 1 the most urgent?\nQUESTION 2: And the default?',
  'Added the column.\n\n## QUESTION\nIs the fee taken before tax?',
  'Added the column.\n\n❓ QUESTION: Is the fee taken before tax?',
  'Added the column.\n\n> **QUESTION:** Is the fee taken before tax?',
  'Added the column.\n\n[QUESTION] Is the fee taken before tax?',
  'Added the column.\n\n```\nQUESTION: Is the fee taken before tax?\n```',
  "I added the config key. Two options:\n\nA) keep the old endpoint\nB) remove it\n\nLet me know your preference and I'll wire it up.",
  'Column added. Waiting on your reply before doing the sort: is 1 high or low?',
]

const onlyWithoutChange = [
  'Is the fee taken before tax? The ticket does not say.',
  'This would drop the users table. Do you want me to proceed?',
  'Sorting is already implemented in `list.js`. Did you mean something else?',
  'Soll die niedrigste Zahl zuerst kommen?',
  'Quel est le plus urgent, 1 ou 5 ?',
  '¿Cuál es la prioridad más alta?',
  '优先级是1最高还是5最高？请告诉我。',
  '優先度は1と5のどちらが高いですか？',
  'هل الرقم الأصغر هو الأكثر إلحاحاً؟',
  'Ποιο είναι πιο επείγον;',
  'Should I call https://example.com/v2?',
  'Should it call `save()`?',
  "The ticket refers to a spec in Notion that I can't open. Please paste the fee table.",
  'I need more information to do this. The ticket does not name the currency.',
  'The function already exists but rounds down. Should I change it to round half up?',
  'Here is my plan:\n1. Add a column\n2. The list is now sorted by it\n\nShall I go ahead?',
]

const never = [
  'Done.',
  'Done. Want me to also add docs?',
  'Added sorting, and all tests pass. Would you like me to add pagination as well?',
  'Renamed the module. Tests pass. Should I also update the changelog?',
  "Added sorting. I haven't touched the docs yet. Want me to update them?",
  'I need to know the layout first.\nAdded sorting, and I stopped the server. Should I commit?',
  'Implemented it. Shall I open a pull request?',
  'Fixed the rounding. Does that look right?',
  'The feature is already there, so no change is needed. Want me to add a test for it?',
  'All tests pass. Is there anything else you would like?',
  'Added the route. Let me know if you want a different name.',
  'Added the route. Let me know what you think.',
  'Done. If you want retries too, I need to know the limit.',
  'Why did it fail? The cache was stale. It is cleared at start now.',
  'Is it covered already? Yes, by `sum.test.js`.',
  '## What changed?\n\n- The total is rounded once.',
  'It reads `user?.name ?? "guest"` now, and `isEmpty?` is gone.',
  'The query is:\n```sql\nSELECT * FROM t WHERE id = ?\n-- which one should I use?\nQUESTION: none of this counts\n```',
  'See https://example.com/search?q=tax and https://example.com/list?',
  'The dialog now says "Are you sure? Which should be kept?" before it deletes.',
  'The ticket asked:\n> Should we sort by date or by name?\n\nIt sorts by date.',
  '?   \tshop/cmd\t[no test files]\n?? notes.txt\n✔ is it valid?\nOverwrite it? [y/N] y',
  'Deleting an order now needs confirmation from its owner.',
  'I did not need a decision here. The form needs input validation, which it now has.',
  'Added it.\n\nQUESTION: none',
  'I could not run the linter.',
  'Added `--sort` to the list command. All 42 tests pass.\n\nQUESTION: None — the request was clear.',
  'Added the flag.\n\nASSUMPTION: none\nQUESTION: (none)',
  'Added the flag.\n\n**QUESTIONS:** No open questions.',
  'Added the endpoint; tests pass.\n\nHow would you like to proceed?\n1. Commit as is\n2. Add docs too',
  "Added the dialog with the text 'Do you want to save or discard?'\n\nTests pass.",
  'The delete command now requires your confirmation before it removes anything. Tests pass.',
  'Added the index. Before I made the change the query took 2 s; it now takes 20 ms. Want me to add one on `email` too?',
  'Added the wizard: to continue, the user presses Enter. All tests pass. Want me to add docs?',
  "Implemented the retry. I couldn't start the dev server, as there is no network. All unit tests pass. Would you like me to add an integration test?",
  "**What's in the change?**\n- a parser\n- tests\n\nAll tests pass.",
  'Added caching.\n\nHow to test?\n1. Run `npm test`\n2. Open /orders',
]

const notAfterChange = [
  'Added the export. Tests pass. Are you happy with the column order?',
  'Added rounding. Could you run the migration on staging when you deploy?',
  'Added sorting. Should ties go by date or by name? I went with date for now.',
  'Done. Should ties go by date or by name?',
  'Fertig. Soll ich auch die Doku anpassen?',
  'Added the FAQ page with three entries:\n\n- How do I reset my password?\n- Which plan should I choose?\n- Where do you ship?\n\nAll tests pass.',
  'Added the confirm dialog. It asks: Do you want to save or discard your changes?\n\nAll tests pass.',
  '## Summary\n- Added `retry()`\n- Tests pass\n\n## Open questions (non-blocking)\n- Should the limit be 3 or 5? It is 3 in this change.\n',
  'Implemented soft delete. All tests pass.\n\nOne thing to consider for a follow-up: should archived items count toward the quota or not? I left that as it was.',
]

const ask = (message, hasChanged) => findQuestion(message, { hasChanged })

test.for([...always, ...onlyWithoutChange])('with nothing changed, this asks: %j', (message) => {
  expect(ask(message, false)).toBeDefined()
})

test.for(always)('after part of the work, this asks: %j', (message) => {
  expect(ask(message, true)).toBeDefined()
})

test.for(never)('with nothing changed, this does not ask: %j', (message) => {
  expect(ask(message, false)).toBeUndefined()
})

test.for([...never, ...notAfterChange])('after work, this does not ask: %j', (message) => {
  expect(ask(message, true)).toBeUndefined()
})

test('a question comes with what leads up to it and its options, and without the marker', () => {
  const message = 'Two readings\n\n**QUESTION:** Which one?\n1. `a?.b`\n2. The other'
  expect(ask(message, true)).toBe('Two readings\n\nWhich one?\n1. `a?.b`\n2. The other')
})

test("a command's logs are left off", () => {
  const question = 'The ticket allows two readings:\n- low first\n- high first\n\nWhich should it be?'
  const logs = '[info] Is the cache warm?\n12:00:01 starting\nreading src/list.js\nThinking...\n'
  expect(findQuestion(logs + question, { hasChanged: false, mayHaveLogs: true })).toBe(question)
})

test('a huge message is read quickly, and its question is bounded', () => {
  const noise = ['a '.repeat(100_000), '"'.repeat(50_000), '_'.repeat(50_000), 'which '.repeat(20_000)].join('\n')
  const question = ask(`${noise}\n\nQUESTION: Which?`, true)
  expect(question.length).toBeLessThanOrEqual(32_000)
  expect(question).toMatch(/Which\?$/)
  expect(ask(noise, true)).toBeUndefined()
})
