# frozen_string_literal: true

# Stands in for the `rspec` program, and takes its arguments.
require_relative 'tieoff_report'

begin
  require 'rspec/core'
rescue LoadError => e
  warn e.message
  exit 127
end

module TieoffRSpec
  FORCED = { fail_fast: false, dry_run: false, only_failures: false, example_status_persistence_file_path: nil }.freeze

  module LoadsFilesApart
    def load(file, *)
      TieoffReport.loading(file) { super }
    end
  end

  module ReportsErrorsOutsideExamples
    def notify_non_example_exception(error, context)
      TieoffReport.problem(nil, "#{context}\n#{TieoffReport.describe(error)}")
      super
    end
  end

  class Runner < RSpec::Core::Runner
    def run_specs(groups)
      configuration.force(FORCED.dup)
      configuration.after(:suite) { TieoffRSpec.run_canary }
      # RSpec overwrites an empty description when the example runs.
      examples = world.example_groups.flat_map(&:descendants).flat_map(&:examples)
      titles = examples.map { |example| TieoffRSpec.titles_of(example) }
      super.tap { TieoffRSpec.record(examples.zip(titles)) }
    end
  end

  class << self
    def run(args)
      # RSpec draws its seed now. With the same one each time, a random order cannot make two gradings differ.
      srand(1)
      RSpec.configuration.singleton_class.prepend(LoadsFilesApart)
      srand
      RSpec.configuration.around { |example| TieoffReport.failing_on_exit { example.run } }
      RSpec::Core::Reporter.prepend(ReportsErrorsOutsideExamples)
      RSpec::Core::Runner.disable_autorun!
      Runner.new(RSpec::Core::ConfigurationOptions.new(args)).run($stderr, $stdout).to_i.zero?
    ensure
      TieoffReport.write
    end

    def titles_of(example)
      own = example.metadata[:description].to_s
      place = example.metadata.values_at(:absolute_file_path, :line_number)
      groups = example.example_group.parent_groups.reverse.map { |group| group.metadata[:description].to_s }
      [*groups, own.empty? ? TieoffReport.source_title(*place) : own]
    end

    # A file that filters leave out whole is not reported, so that a check file gets a run of its own.
    def record(examples)
      examples.group_by { |example, _| example.metadata[:rerun_file_path] }.each do |file, own|
        next if own.none? { |example, _| example.execution_result.status }

        own.each { |example, titles| TieoffReport.test(file, titles, *outcome_of(example.execution_result)) }
      end
      TieoffReport.distrust_passes if @is_patched
    end

    def run_canary
      group = RSpec.describe('a value')
      example = group.it('differs from another') do
        holds = TieoffReport.any_holds?(
          -> { expect(1).to eq(2) }, -> { expect(1).not_to eq(1) }, -> { expect(false).to be(true) },
          -> { expect([1]).to include(2) }, -> { expect {}.to raise_error(ArgumentError) }
        )
        raise 'It does.' unless holds
      end
      example.run(group.new, RSpec::Core::NullReporter)
      @is_patched = example.execution_result.status == :passed
    end

    private

    def outcome_of(result)
      case result.status
      when :passed then ['passed']
      when :failed then ['failed', message_of(result.exception)]
      when :pending then ['skipped', result.pending_message]
      else ['skipped', 'A filter, such as a focus on other examples, left it out.']
      end
    end

    def message_of(error)
      return error.all_exceptions.map { |each| message_of(each) }.join("\n\n") if error.respond_to?(:all_exceptions)

      error.class.name.to_s.start_with?('RSpec::') ? TieoffReport.text(error.message) : TieoffReport.describe(error)
    end
  end
end

passed = nil
TieoffReport.settle_exit_status { passed }
# Only under this name does RSpec look in `spec` when it is given no path.
$PROGRAM_NAME = 'rspec'
passed = TieoffRSpec.run(ARGV)
