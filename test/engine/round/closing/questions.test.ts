import { expect, test } from 'vitest'
import { findQuestion } from '../../../../src/engine/round/closing/questions.js'

// The messages are model-written and model-labelled.

const always = [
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
]

const notAfterChange = [
  'Added sorting. Should ties go by date or by name? I went with date for now.',
  'Done. Should ties go by date or by name?',
  'Fertig. Soll ich auch die Doku anpassen?',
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
