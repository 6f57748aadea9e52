-- Storms of throwTo across capabilities: each exception arrives exactly once, whatever its target
-- is doing, and threads that throw at each other do not deadlock.
import Control.Concurrent
import Control.Exception
import Control.Monad
import Data.IORef
import GHC.Conc

newtype Hit = Hit Int deriving Show

instance Exception Hit

spawn :: Int -> IO a -> IO (IO a)
spawn c act = do
  v <- newEmptyMVar
  takeMVar v <$ forkOn c (act >>= putMVar v)

storm :: Int -> (String, IO ()) -> IO ()
storm c (name, activity) = do
  total <- newIORef 0
  done <- newEmptyMVar
  let loop unmask = do
        Left (Hit n) <- try (unmask (forever activity))
        modifyIORef' total (+ n)
        if n == 0 then putMVar done () else loop unmask
  victim <- mask_ (forkOnWithUnmask c (\unmask -> loop unmask))
  mapM (\k -> spawn k (forM_ [1 .. 50] (throwTo victim . Hit))) [0 .. 3] >>= sequence_
  throwTo victim (Hit 0)
  takeMVar done
  readIORef total >>= \n -> putStrLn (name ++ " " ++ show n)

-- Both are masked, so the one that is hit has not thrown.
duel :: Int -> IO Bool
duel c = do
  sides <- forM [c, c + 1] $ \k -> do
    opponent <- newEmptyMVar
    result <- newEmptyMVar
    thread <- mask_ . forkOn k $ do
      other <- uninterruptibleMask_ (takeMVar opponent)
      r <- try (throwTo other (Hit 1))
      putMVar result (either (\(Hit _) -> False) (const True) r)
    pure (thread, opponent, result)
  forM_ (zip sides (reverse sides)) $ \((_, opponent, _), (other, _, _)) -> putMVar opponent other
  or <$> mapM (\(_, _, result) -> takeMVar result) sides

main :: IO ()
main = do
  never <- newEmptyMVar
  flag <- newTVarIO False
  counter <- newTVarIO (0 :: Int)
  let compute = readTVarIO counter >>= \n -> evaluate (length (show [n .. n + 50])) >> yield
  zipWithM_ storm [0 ..]
    [ ("computing", compute)
    , ("masked", uninterruptibleMask_ compute)
    , ("MVar", takeMVar never)
    , ("retry", atomically (readTVar flag >>= \f -> unless f retry))
    , ("committing", atomically (readTVar counter >>= \n -> writeTVar counter $! n + 1) >> yield)
    , ("sleeping", threadDelay 100)
    ]
  mapM duel [1 .. 200] >>= print . and
  -- Until here, neither may count as unreachable.
  putMVar never () >> atomically (writeTVar flag True)
