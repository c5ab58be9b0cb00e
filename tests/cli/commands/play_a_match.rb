# Plays both seats of a match through the Ruby stubs, and prints the ranks.
Dir.glob("thera/v1/*_pb.rb", base: $LOAD_PATH.first).each { |file| require file }
include Thera::V1

options = { channel_args: { "grpc.enable_http_proxy" => 0 } }
players = PlayerService::Stub.new(ARGV[0], :this_channel_is_insecure, **options)
matches = MatchService::Stub.new(ARGV[0], :this_channel_is_insecure, **options)
seats = %w[ruby-a ruby-b].map do |name|
  { "authorization" => "Bearer #{players.register(RegisterRequest.new(name: name)).token}" }
end

request = CreateMatchRequest.new(rules: Rules.new(game: "santorini"))
id = matches.create_match(request, metadata: seats[0]).match.id
matches.join_match(JoinMatchRequest.new(match_id: id), metadata: seats[1])
matches.watch_match(WatchMatchRequest.new(match_id: id)).each do |response|
  update = response.update or next
  puts update.outcome.ranks.to_a if update.outcome
  next unless update.has_to_move?

  seat = seats[update.to_move]
  legal = matches.get_match(GetMatchRequest.new(match_id: id), metadata: seat).update.legal
  action = ActRequest.new(match_id: id, version: update.version, action_id: legal.ids.first)
  matches.act(action, metadata: seat)
end
