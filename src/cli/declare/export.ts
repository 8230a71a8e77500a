import type { Declaring } from './declaring.js'

export function declareExport({ program, command, exit }: Declaring): void {
  const parent = program.command('export').description("write chains and transcripts in Harbor's formats")
  command('harbor <path...>', 'write mined chains or plans as multi-step Harbor tasks', parent)
    .requiredOption('--out <dir>', 'gets a folder for each task')
    .option('--image <name>', "the base image, of Debian's family (default: the official one for the language)")
    .action(async (paths, options) => exit((await import('../commands/measure/export.js')).harbor(paths, options)))
  command('atif [run-or-folder]', "write a run's or a benchmark's transcripts as ATIF trajectories", parent)
    .requiredOption('--out <dir>', 'gets a folder for each run or attempt, with a file for each step')
    .action(async (target, options) => exit((await import('../commands/measure/export.js')).atif(target, options)))
}
