import { Option } from 'commander'
import type { Declaring } from './declaring.js'

const formats = ['text', 'md', 'html', 'junit'] as const

export function declareReport({ command, exit }: Declaring): void {
  command('report [run-or-folder]', 'report on a run, or on the folder of a benchmark, browser QA or an audit')
    .addOption(new Option('--format <format>', "default: by --out's ending, else text").choices(formats))
    .option('--out <file>', 'write the report to this file')
    .option('--open', 'open the HTML report in your browser')
    .option('--update-plan', "write the run's results and repair rows into its plan")
    .action(async (target, options) => exit((await import('../commands/run/report.js')).report(target, options)))
  command('pr [run]', "push a run's branch, and open or update its pull request through gh")
    .option('--with-tests', "add the accepted steps' sealed tests as a last commit")
    .option('--remote <name>', 'where to push', 'origin')
    .option('--branch <name>', "the branch's name there (default: the same as here)")
    .option('--base <branch>', 'the branch to merge into (default: the one that the run started from)')
    .option('--repo <owner/name>', 'the repository of the pull request, when the remote is your fork')
    .option('--title <text>', "default: the plan's")
    .option('--draft', 'open it as a draft')
    .action(async (run, options) => exit((await import('../commands/run/pr.js')).pr(run, options)))
}
