// Types for assets/qa and assets/report.
import type { Control, PageView } from '../../src/qa/browser/view.js'

export type ListedControl = Omit<Control, 'frame'>
export type PageContent = Omit<PageView, 'url' | 'controls'>

/** Any element of a page, SVG too. It has the members of a form's control only if it is one. */
export type PageElement = Element &
  Partial<Pick<HTMLElement, 'innerText' | 'isContentEditable' | 'offsetWidth' | 'offsetHeight' | 'onclick' | 'title'>> &
  Partial<Pick<HTMLInputElement, 'checked' | 'form' | 'labels' | 'placeholder' | 'required' | 'type' | 'value'>> &
  Partial<Pick<HTMLSelectElement, 'options' | 'selectedOptions'>>

export type AttachedText = Text & { parentElement: HTMLElement }

/** What the scripts of assets/qa share with each other, and offer to src/qa. */
export interface PageTools {
  /** Set while tieoff's own scripts run in the page, so that their timers don't count as its work. */
  isInspecting?: boolean
  storage: PageContent['storage']
  activity(longestMs: number): Promise<{ isWaiting: boolean; isChanging: boolean }>
  describe(element: PageElement): object
  controls(): ListedControl[]
  point(index: number): void
  text(): string
  content(): PageContent
  tidy(text: string | null | undefined): string
  isShown(element: Element): boolean
  roots(): (Document | ShadowRoot)[]
  all(selector: string): PageElement[]
  shapeOf(element: PageElement): string
  rowOf(element: PageElement): HTMLElement | undefined
  textNodes(): AttachedText[]
}

declare global {
  interface Window {
    __tieoff: PageTools
  }
}

/** A step of a benchmark's attempt. `request`, `claim`, `message` and `tests` are positions in `texts`. */
export type StepData = [
  id: string,
  status: string,
  rounds: number,
  isFalseDone: number,
  spent: string,
  request: number,
  claim: number,
  failures: number,
  message: number,
  ...tests: number[],
]

export interface AttemptData {
  group: string
  chain: string
  number: number
  outcome: string
  error: number
  command: string
  steps: StepData[]
}

/** What src/report/bench puts in the page. */
export interface BenchData {
  outcomes: Record<string, string>
  attempts: AttemptData[]
  texts: string[]
}
