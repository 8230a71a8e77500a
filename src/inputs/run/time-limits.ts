const usualMs = 30_000
const firstCompileMs = 300_000
const shortestMs = 3000

const compiles = /\b(go +(run|build|test|vet|generate)|cargo|rustc|mvnw?|gradlew?|dotnet|make)\s/

/** How long each input of one batch may take. Each that hangs halves the limit, so that a hundred cost minutes. */
export class TimeLimits {
  #hangs = 0
  #slowestMs = 0
  #hasCompiled = false

  constructor(private readonly plannedMs: number | undefined) {}

  limitFor(command = ''): number {
    if (!this.plannedMs && !this.#hasCompiled && compiles.test(command)) return firstCompileMs
    const fullMs = this.plannedMs ?? usualMs
    return Math.min(fullMs, Math.max(fullMs / 2 ** this.#hangs, shortestMs, 3 * this.#slowestMs))
  }

  noteFinished(command: string, tookMs: number, hasSucceeded: boolean): void {
    this.#slowestMs = Math.max(this.#slowestMs, tookMs)
    // One that failed may not have got as far as compiling.
    this.#hasCompiled ||= hasSucceeded && compiles.test(command)
  }

  noteHang(command: string): void {
    this.#hangs++
    this.#hasCompiled ||= compiles.test(command)
  }
}
