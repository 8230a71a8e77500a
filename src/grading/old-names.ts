import type { Chain, Step } from '../plan/index.js'

export function testFilesOf(step: Step): string[] {
  return step.checks.flatMap((check) => (check.kind === 'tests' ? check.files : []))
}

export function checkCommandsOf({ steps }: Chain): string[] {
  return steps
    .flatMap(({ checks }) => checks)
    .flatMap((check) =>
      check.kind === 'command' ? check.command : check.kind === 'baseline' ? (check.recording?.commands ?? []) : [],
    )
}
