import type { AgentState, Command, Exit, SandboxChoice } from '../sandbox/index.js'
import type { Usage } from '../store/index.js'

export type { Usage }

export type AgentEvent =
  | { type: 'text'; text: string }
  /** Comes once as the command starts, if the agent reports that, and once when it has ended. */
  | { type: 'command'; command: string; state: 'started' | 'ended'; exitCode?: number }
  | { type: 'edit'; path: string }
  /** Only what no earlier event, in this round or another, has counted. */
  | { type: 'usage'; usage: Usage }
  /** The agent has finished its turn, and should now exit. */
  | { type: 'end' }

/** One round, as an agent sees it. */
export interface AgentCall {
  prompt: string
  step: string
  round: number
  /** What an earlier reply gave, to go on with that conversation. */
  conversation?: string
  /** The absolute path of the workspace, where `exec` runs. */
  workspace: string
  /** The user's checkout, under whose path an agent may have filed settings. A benchmark has none. */
  checkout?: string
  /** Set in a container: where tieoff sees the root that `workspace` lies under. */
  seenAt?: string
  /** Set when the conversation was last held in a workspace at another path. */
  hasMoved?: boolean
  /** Set when tieoff's sandbox is not around `exec`, so that the agent's own must stay on. */
  isUnsandboxed?: boolean
  /** A folder outside the workspace that the agent may write. It lasts as long as the conversation. */
  scratch: string
  /** The dollars left to spend, for an agent that reports its cost only at the end but can stop itself. */
  budget?: number
  /**
   * Runs a program in the sandbox; `env` is added to the user's. When a limit on time, silence or money is reached, or
   * the program hangs after an `end` event, it is ended with all that it started, and `Exit.ended` is set.
   */
  exec(argv: string[], options?: Partial<Pick<Command, 'env' | 'input' | 'onOutput'>>): Promise<Exit>
  emit(event: AgentEvent): void
}

export type AgentReply = RoundOutcome & { conversation?: string }

/** The round is over, however well it went, and what it left is graded. `claim` is the agent's last message. */
export interface EndedRound {
  kind: 'ended'
  claim: string
  ending: 'finished' | 'context-overflow' | 'crashed'
  /** What the agent last put to a tool for asking the user, if it did no work after that. */
  asked?: string
}

type RoundOutcome =
  | EndedRound
  /** A rate limit, a usage limit or an outage: the same round is tried again later. */
  | { kind: 'limited'; message: string; resetAt?: Date }
  /** Waiting will not help, as with a bad login. The message says what to do. */
  | {
      kind: 'error'
      message: string
      /** The agent no longer has `AgentCall.conversation`. A new conversation would work. */
      lostConversation?: true
      /** Set for a refused edit: how the round ended, if the agent turns out to be able to edit other files. */
      ifAbleToEdit?: EndedRound
    }

export interface Agent extends SandboxChoice {
  name: string
  /** Whether it can go on with an earlier conversation. If not, a repair is given the request again. */
  resumes: boolean
  /** Set when it reports neither the commands that it runs nor what it spends. */
  isOpaque?: boolean
  state: AgentState[]
  /** Why it will probably fail to log in, and the cure. */
  loginProblem?: string
  call(call: AgentCall): Promise<AgentReply>
}

export interface AgentOptions {
  /** The absolute path of the agent's program. */
  program: string
  model?: string
  /** Passed on as they are. */
  args: string[]
}

/** How to drive one coding agent's CLI. */
export interface Adapter {
  /** As `--agent` takes it. */
  name: string
  /** The program's name on PATH. */
  program: string
  /** The command that installs it. */
  install: string
  /** Where it keeps settings, logins and conversations. A function, because variables such as `CODEX_HOME` move them. */
  state(): AgentState[]
  /** Where its maker serves models and logins, if that is no general provider's host. */
  hosts?: string[]
  /** A variable with its login, which the sandbox withholds from other commands. */
  tokenVariable?: string
  /** Set for a row of the table of ACP agents. */
  isAcp?: boolean
  /** Set where tieoff's facts on it were only read. */
  isUntried?: boolean
  /** Set where an unrelated program has the same name, so that it is used only when asked for. */
  isNameShared?: boolean
  /** What to say before a run, if it has no login that the sandbox lets in. */
  findLoginProblem?(): string | undefined
  create(options: AgentOptions): Pick<Agent, 'resumes' | 'call'>
}

/** What tieoff needs in order to explain a CLI's failures. `login` and `permit` are whole sentences that say what to do. */
export interface CliAdvice {
  title: string
  login: string
  /** What to do when it was not allowed to work. */
  permit?: string
  /** Matches what the CLI says when it is asked to resume a conversation that it no longer has. */
  lostConversation?: RegExp
}
