// What tieoff says to an agent in its own words.

/** The brief, which comes with every request in a run. */
export const briefWording = {
  lead: 'The request above is the one thing to do now. The rest of this message is from tieoff, which hands out a backlog one request at a time and checks the work.',
  instructions: '## Instructions for every request',
  rules: '## How to work',
  nobodyThere: 'Nobody is there to answer while you work, so decide small things yourself.',
  personThere: 'Decide small things yourself.',
  assumptions: 'State each thing that you assumed in your last message, on a line that starts with `ASSUMPTION:`.',
  question:
    'If you truly cannot go on without a decision, stop, and end your last message with `QUESTION:` at the start of a line, followed by the question and its options.',
  answerLater: 'Your work is kept, and you will get the answer later.',
  answerHere: 'The person in this conversation will answer.',
  tests:
    'Change an existing test only where the request changes that behaviour, and say why. A person will see the change.',
  noChange: 'If the request needs no change, change nothing and say so.',
  commands: '## Commands that will judge the work',
  redCommands:
    'A linter or type check here that fails before your work may go on failing, but must report nothing new. Leave its old errors alone unless the request is about them.',
  redAtStart: 'Tests that were failing before the first request do not count against it.',
  done: '## Earlier requests, already done',
  doneLead: 'Their work is in the tree. They are quoted as background, so do not do them again.',
  missing: '## Earlier requests whose work is not in the tree',
  missingLead: 'Do not count on this work, and do not do it here.',
  standing: '## Where your request stands',
}

/** Benchmarks get these too, and their results compare only for as long as the words stay the same. */
export const roundWording = {
  hasWork: 'Earlier work on this request is already in the working tree.',
  newAnswers:
    'Since then, the author has changed the answers at the end of the request. Check the work against each, and change what does not meet them.',
  paused: 'An earlier try was interrupted. Any edits that it made are still in place.',
  undone: 'Your last turn was interrupted, and the edits that you made in it were undone.',
  rejected: 'A person reviewed the work and rejected it:',
  signal: 'Verification failed. Find what is wrong and fix it.',
  adviceInBenchmark:
    'Fix the code so that these pass and everything else still does. The checks run outside this folder, on their own copy of the tests, so editing a test will not make it pass.',
  conflicts:
    'The work conflicts with changes accepted since. Keep the intent of both, and remove any conflict markers, in:',
  unmarkedConflicts:
    "Where there are no markers, the working tree has this step's side and HEAD has the accepted one: see `git diff HEAD -- PATH`. Edit the path to combine them, or take the accepted side with `git restore --source=HEAD -- PATH`. If this step's side is right, leave the path as it is and say why: a person will then be asked to confirm it.",
  leftOut: 'These files are not part of the work, so the checks and the branch do not have them:',
}

/** For later rounds in a run, where a person decides what is in doubt. */
export const runWording = {
  asked: 'You asked:',
  answered: 'A person answered:',
  answeredNow: 'A person has answered your question:',
  goOn: 'Go on with the request, and finish it.',
  moved:
    'The working tree has changed since your last turn on this request. Read a file again before you rely on it or edit it.',
  advice: 'Fix these failures, and keep everything that the request asks for.',
  oldTest:
    "If one of the project's tests expects behaviour that the request changes, update that test and say why: a person will be asked to approve it.",
  oldTestInBrief: 'Where a test expects behaviour that the request changes, follow the rule about tests above.',
  earlierCheck:
    'If a check that is not in the tree contradicts the request, the request comes first: say which check it is.',
  noWeakening: "Do not weaken a test, a script or a tool's settings just to pass.",
}
