// A Thera bot. It accepts every challenge, in both games.

#include <grpcpp/grpcpp.h>

#include <chrono>
#include <cstdlib>
#include <iostream>
#include <memory>
#include <random>
#include <string>
#include <thread>

#include "thera/v1/match_service.grpc.pb.h"
#include "thera/v1/player.grpc.pb.h"

namespace {

namespace pb = thera::v1;
using namespace std::chrono_literals;

std::mt19937 generator{std::random_device{}()};

// Climbs as high as possible. Level 3 wins.
int Worth(const pb::SantoriniView& view, const pb::SantoriniAction& action) {
  return action.has_move() ? view.levels(action.move().target()) : 0;
}

// Scores a card, or else walks to a resource. Draws tiles rather than cards, and never swaps.
int Worth(const pb::AkrotiriView& view, const pb::AkrotiriAction& action) {
  const auto& explore = action.explore();
  if (explore.has_goal()) return 2;
  for (const auto& placed : view.board()) {
    const bool arrives = explore.has_square() && explore.square() == placed.placement().square();
    if (arrives && placed.tile().centre_case() == pb::AkrotiriTile::kResource) return 1;
  }
  return action.has_draw() || action.has_place() ? 1 : 0;
}

int Worth(const pb::View& view, const pb::Action& action) {
  return view.has_santorini() ? Worth(view.santorini(), action.santorini())
                              : Worth(view.akrotiri(), action.akrotiri());
}

// Answers with the legal action of most worth, breaking ties at random.
pb::ActRequest Choose(const pb::Update& update) {
  pb::ActRequest answer;
  answer.set_match_id(update.match_id());
  answer.set_version(update.version());
  std::uniform_real_distribution<> tie_break;
  double most = -1;
  for (int i = 0; i < update.legal().actions_size(); ++i) {
    const double value = Worth(update.view(), update.legal().actions(i)) + tie_break(generator);
    if (value > most) {
      most = value;
      answer.set_action_id(update.legal().ids(i));
    }
  }
  return answer;
}

// Holds one Play stream until it ends. It begins with every match that is under way.
grpc::Status Play(pb::MatchService::Stub& matches, grpc::ClientContext& context) {
  const auto stream = matches.Play(&context);
  pb::PlayRequest hello;
  hello.mutable_terms()->add_games("santorini");
  hello.mutable_terms()->add_games("akrotiri");
  hello.mutable_terms()->mutable_legal_forms()->set_actions(true);
  stream->Write(hello);  // When a Write fails, Finish says why.

  for (pb::PlayResponse response; stream->Read(&response);) {
    for (const auto& refusal : response.refusals()) {
      std::cerr << "Refused in " << refusal.match_id() << ": " << refusal.message() << '\n';
    }
    pb::PlayRequest answers;
    for (const auto& update : response.updates()) {
      if (update.has_legal()) {
        *answers.add_actions() = Choose(update);
      } else if (update.has_outcome()) {
        const int rank = update.outcome().ranks(update.seat());
        std::cerr << "Match " << update.match_id() << ": rank " << rank << '\n';
      }
    }
    if (answers.actions_size() > 0) stream->Write(answers);
  }
  return stream->Finish();
}

std::string Setting(const char* name, const char* fallback = "") {
  const char* value = std::getenv(name);
  return value && *value ? value : fallback;
}

std::string Register(const std::shared_ptr<grpc::Channel>& channel) {
  pb::RegisterRequest request;
  request.set_name("cpp-" + std::to_string(generator() % 1'000'000));
  request.set_invitation_code(Setting("THERA_INVITATION"));
  grpc::ClientContext context;
  context.set_deadline(std::chrono::system_clock::now() + 10s);
  pb::RegisterResponse response;
  const auto status = pb::PlayerService::NewStub(channel)->Register(&context, request, &response);
  if (!status.ok()) {
    std::cerr << "Cannot register: " << status.error_message() << '\n';
    std::exit(EXIT_FAILURE);
  }
  std::cerr << "Registered as " << request.name()
            << ". To keep the name: THERA_TOKEN=" << response.token() << '\n';
  return response.token();
}

bool IsFatal(const grpc::Status& status, const grpc::ClientContext& context) {
  for (const auto& [key, value] : context.GetServerTrailingMetadata()) {
    if (key == "thera-reason" && value == "STREAM_REPLACED") return true;
  }
  const auto code = status.error_code();
  return code == grpc::UNAUTHENTICATED || code == grpc::PERMISSION_DENIED ||
         code == grpc::INVALID_ARGUMENT;
}

}  // namespace

int main() {
  grpc::ChannelArguments arguments;
  // Pings find a dead connection while the stream is quiet.
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIME_MS, 10'000);
  arguments.SetInt("grpc.http2.ping_timeout_ms", 20'000);
  arguments.SetInt(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
  arguments.SetInt(GRPC_ARG_MAX_RECONNECT_BACKOFF_MS, 2'000);
  const std::string server = Setting("THERA_SERVER", "127.0.0.1:50051");
  // A proxy, named by http_proxy or the like, cannot reach this machine's own server.
  for (const char* local : {"localhost:", "127.", "[::1]:"}) {
    if (server.rfind(local, 0) == 0) arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  }
  const auto channel =
      grpc::CreateCustomChannel(server, grpc::InsecureChannelCredentials(), arguments);
  std::string token = Setting("THERA_TOKEN");
  if (token.empty()) token = Register(channel);

  const auto matches = pb::MatchService::NewStub(channel);
  while (true) {
    grpc::ClientContext context;
    context.AddMetadata("authorization", "Bearer " + token);
    const auto status = Play(*matches, context);
    if (IsFatal(status, context)) {
      std::cerr << "Stopping: " << status.error_message() << '\n';
      return EXIT_FAILURE;
    }
    std::cerr << "Reconnecting: " << status.error_message() << '\n';
    std::this_thread::sleep_for(1s);
  }
}
