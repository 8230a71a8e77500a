# frozen_string_literal: true

module TieoffMinitest
  # Gives each of Minitest's tests a file, titles that do not depend on its place, and an outcome.
  module Results
    UNFINISHED = ['failed', 'The run ended before this test finished.'].freeze
    LEFT_OUT = ['skipped', 'A filter left it out, or the run ended before it.'].freeze

    @class_files = {}
    @outcomes = {}

    class << self
      def define(klass, callers)
        own = callers.select { |path| path.start_with?(TieoffReport::ROOT) && !path.include?('/gems/') }
        @class_files[klass] = own.find { |path| TieoffMinitest.test_file?(path) } || own.first
      end

      # A result has only its class's name, which two `describe` blocks may share.
      def start(klass, name)
        Thread.current.thread_variable_set(:tieoff_class, klass)
        @outcomes[[klass, name.to_s]] = UNFINISHED if klass.is_a?(Class)
      end

      def finish(result)
        klass = Thread.current.thread_variable_get(:tieoff_class)
        klass = @class_files.keys.find { |each| each.name == result.klass } unless klass.is_a?(Class)
        @outcomes[[klass, result.name.to_s]] = outcome_of(result) if klass
      end

      def any_failed?
        @outcomes.values.any? { |status, _| status == 'failed' }
      end

      # A file that filters leave out whole is not reported, so that a check file gets a run of its own.
      def record
        defined = (::Minitest::Runnable.runnables & @class_files.keys).flat_map do |klass|
          klass.runnable_methods.sort.map { |name| [klass, name.to_s] }
        end
        (defined | @outcomes.keys).group_by { |test| file_of(*test) }.each do |file, tests|
          next if tests.none? { |test| @outcomes.key?(test) }

          tests.each do |klass, name|
            TieoffReport.test(file, [klass.name, title_of(klass, name)], *@outcomes.fetch([klass, name], LEFT_OUT))
          end
        end
      end

      private

      def method_of(klass, name)
        klass.instance_method(name) if klass.method_defined?(name)
      end

      # A test that is inherited or mixed in belongs to the file of the class that runs it.
      def file_of(klass, name)
        method = method_of(klass, name)
        written_in = method&.source_location&.first.to_s
        return written_in if method&.owner == klass && TieoffMinitest.test_file?(written_in)

        @class_files[klass] || written_in
      end

      def title_of(klass, name)
        place = method_of(klass, name)&.source_location
        return name unless place
        return TieoffReport.source_title(*place) if name.match?(/\Atest_\d{4}_anonymous\z/)
        return name.sub(/\Atest_\d{4}_/, '') if klass.respond_to?(:desc) && name.match?(/\Atest_\d{4}_/)

        written = TieoffReport.source_line(*place)[/\A\s*test[ (]+(["'])(.*)\1/, 2]
        written && "test_#{written.gsub(/\s+/, '_')}" == name ? written : name
      end

      def outcome_of(result)
        failures = result.failures.grep_v(::Minitest::Skip)
        return ['failed', failures.map { |failure| message_of(failure) }.join("\n\n")] unless failures.empty?

        result.skipped? ? ['skipped', result.failure.message] : ['passed']
      end

      def message_of(failure)
        failure.is_a?(::Minitest::UnexpectedError) ? TieoffReport.describe(failure.error) : TieoffReport.text(failure.message)
      end
    end
  end
end
