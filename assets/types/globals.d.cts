// Files that tieoff writes beside a helper before it runs, and the helpers' global variables.

declare module '*/job.json' {
  const job: import('./reporters.js').Job
  export = job
}

declare module '*/check.json' {
  const check: { root: string; sealed: string[] }
  export = check
}

/** Jest passes this to each module that it loads. */
declare const jest: typeof import('@jest/globals').jest

declare namespace NodeJS {
  interface Process {
    /** Ends the process with no `exit` event. */
    reallyExit: Process['exit']
  }
}

declare var __vitest_index__: typeof import('vitest')
declare var __tieoff: import('./audit.js').AuditRuntime
