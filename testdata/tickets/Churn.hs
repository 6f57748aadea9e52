-- Counts OS threads.  "idle": sleep with timers pending.  "burst K R": R bursts of K safe calls.
import Control.Concurrent
import Control.Monad
import qualified Data.Set as S
import Foreign.C
import System.Directory
import System.Environment
import System.IO
foreign import ccall safe "usleep" usleep :: CUInt -> IO CInt
tids :: IO (S.Set String)
tids = S.fromList <$> listDirectory "/proc/self/task"
main :: IO ()
main = getArgs >>= \a -> case a of
  ["idle"] -> do
    putStrLn "ready"; hFlush stdout
    _ <- forkIO (forever (threadDelay 3000000))
    void getLine
  ["burst", k, r] -> do
    threadDelay 100000
    t0 <- tids
    (seen, end, peak) <- (\f -> foldM f (t0, t0, 0) [1 .. read r :: Int]) $ \(seen, _, peak) _ -> do
      ds <- replicateM (read k) $ do
        d <- newEmptyMVar; _ <- forkIO (usleep 40000 >> putMVar d ()); pure d
      threadDelay 20000
      during <- tids
      mapM_ takeMVar ds; threadDelay 20000
      after <- tids
      pure (S.unions [seen, during, after], after, max peak (S.size during))
    putStrLn $ unwords ["start", show (S.size t0), "peak", show peak, "end", show (S.size end)
      , "came", show (S.size seen - S.size t0), "went", show (S.size seen - S.size end)]
  _ -> error "usage"
